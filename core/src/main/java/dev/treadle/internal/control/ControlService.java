package dev.treadle.internal.control;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.dump.CreationSites;
import dev.treadle.internal.diag.profile.ThreadCreationProfiler;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Observers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** A thread that opens the control socket without delaying {@code main}, and records why Ms are started. */
public final class ControlService implements Runnable {
    /** A short program never pays for the socket, and no command starts sooner than this. */
    private static final long DELAY_NANOS = 300_000_000;
    /** Each review visits every M, so a burst of thousands is taken in batches. */
    private static final int REST_PER_REVIEW = 4;

    private final long opensAt = System.nanoTime() + DELAY_NANOS;
    private boolean mustOpenSocket;

    private ControlService(boolean opensSocket) {
        this.mustOpenSocket = opensSocket;
    }

    /** Starts what the agent's settings ask for. */
    public static void start(Settings settings) {
        if (settings.recordsCreators()) CreationSites.start();
        if (settings.opensControlSocket()) startThread(true);
    }

    /** Opens the socket now, for a program that asks. */
    public static synchronized Path openSocket() throws IOException {
        Path path = ControlSocket.open();
        startThread(false);
        return path;
    }

    public static synchronized void closeSocket() {
        Thread thread = Observers.awaitsExtraMachine;
        Observers.awaitsExtraMachine = null;
        LockSupport.unpark(thread);
        ControlSocket.close();
    }

    private static synchronized void startThread(boolean opensSocket) {
        if (Observers.awaitsExtraMachine != null) return;
        Observers.awaitsExtraMachine = ServiceThread.start("treadle-services", new ControlService(opensSocket));
    }

    private static synchronized boolean isWanted() {
        return Thread.currentThread().equals(Observers.awaitsExtraMachine);
    }

    @Override
    public void run() {
        while (isWanted()) {
            Thread.interrupted(); // It would end every park at once.
            if (mustOpenSocket) LockSupport.parkNanos(opensAt - System.nanoTime());
            else LockSupport.park();
            try {
                if (mustOpenSocket && System.nanoTime() - opensAt >= 0) open();
                review();
            } catch (OutOfMemoryError e) {
                // Those threads go unexplained.
            }
        }
    }

    private void open() {
        mustOpenSocket = false;
        try {
            if (!ControlSocket.isSupported()) return;
            var _ = Listener.isNative(); // Link the native code before taking a monitor that the JVM's exit needs.
            synchronized (ControlService.class) {
                if (isWanted()) ControlSocket.open();
            }
        } catch (IOException | RuntimeException | LinkageError e) {
            StandardError.warn("cannot open the control socket (" + Text.inert(e.toString())
                    + "). Set treadle.control.dir to a writable directory, or treadle.control to false.");
        }
    }

    private static void review() {
        long start = System.nanoTime();
        ThreadCreationProfiler.review();
        try {
            // A sleep, unlike a park, leaves the next unpark for the loop.
            Thread.sleep(Math.min((System.nanoTime() - start) * REST_PER_REVIEW / 1_000_000, 10));
        } catch (InterruptedException e) {
            // It only rests less.
        }
    }
}
