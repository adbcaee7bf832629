package dev.treadle.internal.spawn;

import dev.treadle.internal.config.SchedulerOptions;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.sched.Routine;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.Thread.UncaughtExceptionHandler;
import org.jspecify.annotations.Nullable;

/** The handler of each goroutine that our API starts, unless it has its own. It runs in the goroutine that failed. */
public final class UncaughtHandler implements UncaughtExceptionHandler {
    /** As after a panic in Go. */
    private static final int EXIT_STATUS = 2;

    private final @Nullable UncaughtExceptionHandler handler;
    private final boolean exits;

    public UncaughtHandler(SchedulerOptions options) {
        this.handler = options.handler();
        this.exits = options.settings().exitsOnUncaught();
    }

    @Override
    public void uncaughtException(Thread thread, Throwable failure) {
        // For the JDK's virtual threads. The main thread of `treadle run` must say why the program fails.
        if (thread.isVirtual() && QuietEnds.include(failure)) return;
        try {
            UncaughtExceptionHandler chosen = handler != null ? handler : Thread.getDefaultUncaughtExceptionHandler();
            if (chosen == null) report(thread, failure);
            else delegate(chosen, thread, failure);
        } finally {
            if (exits) System.exit(EXIT_STATUS);
        }
    }

    private static void delegate(UncaughtExceptionHandler chosen, Thread thread, Throwable failure) {
        try {
            chosen.uncaughtException(thread, failure);
        } catch (Throwable handlerFailure) {
            if (!handlerFailure.equals(failure)) failure.addSuppressed(handlerFailure);
            report(thread, failure);
        }
    }

    /** Prints in one call, so that two reports do not interleave. */
    private static void report(Thread thread, Throwable failure) {
        var text = new StringWriter();
        Routine routine = Routine.of(thread);
        String name = " \"" + Text.inert(thread.getName()) + "\"";
        if (routine == null) {
            text.append("Exception in thread").append(name).append(' ');
        } else {
            text.append(
                    "Exception in goroutine " + routine.id() + (thread.getName().isEmpty() ? "" : name));
            text.append(routine.creatorId() == 0 ? ": " : ", created by goroutine " + routine.creatorId() + ": ");
        }
        failure.printStackTrace(new PrintWriter(text));
        System.err.print(text);
    }
}
