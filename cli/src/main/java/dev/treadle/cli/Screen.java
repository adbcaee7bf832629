package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jline.terminal.Attributes;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStyle;
import org.jline.utils.Display;
import org.jline.utils.InfoCmp.Capability;

/** The whole terminal, for a text that keeps changing. It is put back as it was, however the command ends. */
final class Screen implements AutoCloseable {
    private final String title;
    private final Runnable onQuit;
    private final Terminal terminal;
    private final Attributes before;
    private final Display display;
    private volatile boolean quit;

    @GuardedBy("this")
    private String text = "";

    @GuardedBy("this")
    private boolean closed;

    Screen(String title, Runnable onQuit) throws IOException {
        this.title = title;
        this.onQuit = onQuit;
        this.terminal = TerminalBuilder.builder()
                .system(true)
                .provider("exec")
                .encoding(UTF_8)
                .build();
        this.before = terminal.enterRawMode();
        this.display = new Display(terminal, true);
        Runtime.getRuntime().addShutdownHook(new Thread(this::restore));
        terminal.puts(Capability.enter_ca_mode);
        terminal.puts(Capability.cursor_invisible);
        terminal.handle(Terminal.Signal.INT, _ -> quit());
        terminal.handle(Terminal.Signal.WINCH, _ -> redraw());
        redraw();
        Thread.ofPlatform().daemon().start(this::readKeys);
    }

    static boolean isCapable() {
        return !System.getenv().getOrDefault("TERM", "dumb").startsWith("dumb");
    }

    boolean hasQuit() {
        return quit;
    }

    /** Lines that are too long or too many are cut off. */
    synchronized void show(String next) {
        text = next;
        if (closed) return;
        Size size = terminal.getSize();
        int columns = size.getColumns() > 0 ? size.getColumns() : 80;
        int rows = size.getRows() > 0 ? size.getRows() : 24;
        List<AttributedString> lines = new ArrayList<>();
        lines.add(new AttributedString(title + "   (q quits)", AttributedStyle.BOLD));
        text.lines().limit(rows - 1L).forEach(line -> {
            boolean heading = line.startsWith("   P  ") || line.startsWith("     COUNT  ");
            lines.add(
                    heading
                            ? new AttributedString(line + " ".repeat(columns), AttributedStyle.INVERSE)
                            : new AttributedString(line));
        });
        lines.replaceAll(line -> line.columnSubSequence(0, columns - 1));
        display.resize(Size.of(columns, rows));
        display.update(lines, 0);
        terminal.flush();
    }

    @Override
    public void close() {
        restore();
    }

    private synchronized void redraw() {
        display.clear();
        show(text);
    }

    private synchronized void restore() {
        if (closed) return;
        closed = true;
        terminal.puts(Capability.cursor_normal);
        terminal.puts(Capability.exit_ca_mode);
        terminal.flush();
        terminal.setAttributes(before);
    }

    private void readKeys() {
        try {
            for (int key = 0; key >= 0 && key != 'q' && key != 'Q' && key != '\u0003'; )
                key = terminal.reader().read();
        } catch (IOException gone) {
            // With no terminal there is nothing to show.
        }
        quit();
    }

    private void quit() {
        quit = true;
        onQuit.run();
    }
}
