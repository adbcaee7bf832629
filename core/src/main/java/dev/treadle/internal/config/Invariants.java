package dev.treadle.internal.config;

/**
 * Checks of the scheduler's states and of who owns what, for Treadle's own tests and its soak. They are not {@code assert}
 * statements, because build tools turn those on for users' tests, and because an M would survive the error and hide it.
 */
public final class Invariants {
    /** Test it before each {@link #check}, so that the compiler drops the condition too. */
    public static final boolean ON = Boolean.getBoolean("dev.treadle.invariants");

    private static final int EXIT_STATUS = 70;

    private Invariants() {}

    /** Ends the JVM unless the rule holds, as Go does at an impossible status. */
    public static void check(boolean holds, String rule) {
        if (holds) return;
        try {
            var report = new StringBuilder("broken invariant on " + Thread.currentThread() + ": " + rule);
            for (StackTraceElement frame : new Throwable().getStackTrace())
                report.append("\n\tat ").append(frame);
            StandardError.warn(report.toString());
        } finally {
            Runtime.getRuntime().halt(EXIT_STATUS);
        }
    }
}
