package dev.treadle.cli;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** One line on standard error that says how far a long command is. It shows only on a terminal, and leaves no trace. */
final class ProgressLine implements AutoCloseable {
    /** A quick command shows nothing. */
    private static final Duration DELAY = Duration.ofMillis(500);

    private static final Duration REDRAW = Duration.ofMillis(200);
    private static final int BAR = 20;
    private static final String ERASE = "\r\033[K";

    private final String activity;
    private final long millis;
    private final long start = System.nanoTime();

    @GuardedBy("this")
    private boolean shown;

    @GuardedBy("this")
    private boolean closed;

    private ProgressLine(String activity, long millis) {
        this.activity = activity;
        this.millis = millis;
    }

    /** Takes a word such as "Recording", and how long that will take, or 0 if nobody knows. */
    static ProgressLine start(String activity, long millis) {
        var line = new ProgressLine(activity, millis);
        if (Screen.isCapable() && isTerminal()) {
            Runtime.getRuntime().addShutdownHook(new Thread(line::close));
            Thread.ofPlatform().daemon().start(line::drawUntilClosed);
        }
        return line;
    }

    /** Call this before printing anything else. */
    @Override
    public synchronized void close() {
        if (shown) System.err.print(ERASE);
        shown = false;
        closed = true;
    }

    private void drawUntilClosed() {
        try {
            Thread.sleep(DELAY);
            while (draw()) Thread.sleep(REDRAW);
        } catch (InterruptedException e) {
            close();
        }
    }

    private synchronized boolean draw() {
        if (closed) return false;
        shown = true;
        System.err.print(ERASE + text((System.nanoTime() - start) / 1_000_000));
        return true;
    }

    private String text(long elapsed) {
        if (elapsed >= millis)
            return (millis == 0 ? activity : "Waiting for the answer") + ", " + elapsed / 1000 + " s";
        int done = (int) (BAR * elapsed / millis);
        return activity + " [" + "#".repeat(done) + " ".repeat(BAR - done) + "] " + Math.ceilDiv(millis - elapsed, 1000)
                + " s left";
    }

    /** The JDK tells only whether standard input and output are both terminals, but the output is often redirected. */
    @SuppressWarnings("SystemConsoleNull") // JDK 25 returns null again where there is no terminal.
    private static boolean isTerminal() {
        try {
            String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            // In a pipeline the next command may draw on the terminal, as a pager does.
            boolean piped = Files.readSymbolicLink(Path.of("/proc/self/fd/1"))
                    .toString()
                    .startsWith("pipe:");
            return !piped && (device.startsWith("/dev/pts/") || device.startsWith("/dev/tty"));
        } catch (IOException notLinux) {
            Console console = System.console();
            return console != null && console.isTerminal();
        }
    }
}
