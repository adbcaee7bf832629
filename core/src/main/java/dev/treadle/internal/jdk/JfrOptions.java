package dev.treadle.internal.jdk;

/** The options of JFR that only {@code jcmd} and the command line can set. */
public final class JfrOptions {
    private static final int DEFAULT_STACK_DEPTH = 64;

    private JfrOptions() {}

    /** Works only before JFR's first recording. It keeps a depth that the user has chosen. */
    public static void raiseStackDepth(int frames) {
        try {
            Class<?> options = JavaBase.load("jdk.jfr.internal.Options");
            var depth = (int) JavaBase.accessible(options.getMethod("getStackDepth")).invoke(null);
            if (depth != DEFAULT_STACK_DEPTH) return;
            JavaBase.accessible(options.getMethod("setStackDepth", Integer.class)).invoke(null, frames);
        } catch (Throwable e) {
            // The profile marks the stacks that are cut short.
        }
    }
}
