package dev.treadle.internal.launch;

import dev.treadle.Go;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.diag.leak.DeadlockDetector;
import dev.treadle.internal.jdk.JavaLauncher.Mode;
import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.jdk.MainGoroutine;
import java.lang.Thread.UncaughtExceptionHandler;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The main class under {@code treadle run}: runs the user's {@code main} as goroutine 1. The JVM's main thread waits for
 * it and then ends in the same way, which keeps the JVM's own rules for the exit status and for other threads.
 */
public final class Launcher {
    private Launcher() {}

    /** Takes {@code class}, {@code jar} or {@code source}, then the program, then its arguments. */
    public static void main(String[] args) throws Throwable {
        String[] command = Arrays.copyOfRange(args, 1, args.length);
        JdkProperties.setCommand(String.join(" ", command)); // Frameworks look for their jar here.
        hideOwnClasses();
        var program = new Program(Mode.valueOf(args[0].toUpperCase(Locale.ROOT)), command);
        Thread mainThread = Thread.currentThread();
        Throwable failure = Settings.read().enabled() ? Go.run(() -> standIn(mainThread, program)) : program.run();
        if (failure != null) throw failure;
    }

    /** The script puts Treadle's classes first for its CDS archive, and the program must find its own class path. */
    private static void hideOwnClasses() {
        String prefix = System.clearProperty("dev.treadle.ownClasses");
        String path = System.getProperty("java.class.path");
        if (prefix != null && path.startsWith(prefix))
            System.setProperty("java.class.path", path.substring(prefix.length()));
    }

    private static @Nullable Throwable standIn(Thread mainThread, Program program) {
        Thread goroutine = Thread.currentThread();
        goroutine.setName(mainThread.getName());
        MainGoroutine.mark();
        if (Settings.read().exitsOnDeadlock()) DeadlockDetector.watch(mainThread, goroutine);
        Throwable failure = program.run();
        // The main thread reports the failure, under the name and to the handler that the program chose.
        mainThread.setName(goroutine.getName());
        UncaughtExceptionHandler handler = goroutine.getUncaughtExceptionHandler();
        if (!(handler instanceof ThreadGroup)) mainThread.setUncaughtExceptionHandler(handler);
        return failure;
    }
}
