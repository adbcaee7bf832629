package dev.treadle.internal.config;

/**
 * Checks of the scheduler's states and of who owns what, for Treadle's own tests and its soak. They are not {@code assert}
 * statements, because build tools turn those on for users' tests, and because an M would survive the error and hide it.
 */
public final class Invariants {
    /** Test it first, so that the compiler drops the whole check. */
    public static final boolean ON = Boolean.getBoolean("dev.treadle.invariants");

    private static final int EXIT_STATUS = 70;

    private Invariants() {}

    /** Ends the JVM, as Go does at an impossible status. Only this call may name the rule: a literal's first use allocates. */
    public static void broken(String rule) {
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
