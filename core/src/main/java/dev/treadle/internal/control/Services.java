package dev.treadle.internal.control;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Creators;
import dev.treadle.internal.sched.ServiceThread;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Starts the diagnostics that the settings ask for, off the program's way to {@code main}. */
public final class Services implements Runnable {
    /** A short program never pays for the socket, and no command starts sooner than this. */
    private static final long DELAY_NANOS = 300_000_000;

    private Services() {}

    public static void start(Settings settings) {
        if (settings.recordsCreators()) Creators.start();
        if (settings.opensControlSocket()) ServiceThread.start("treadle-services", new Services());
    }

    @Override
    public void run() {
        LockSupport.parkNanos(DELAY_NANOS);
        try {
            ControlSocket.open();
        } catch (IOException | RuntimeException e) {
            StandardError.warn("cannot open the control socket (" + Text.inert(e.toString())
                    + "). Set treadle.control.dir to a writable directory, or treadle.control to false.");
        }
    }
}
