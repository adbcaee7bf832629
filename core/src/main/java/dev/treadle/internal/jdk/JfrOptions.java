package dev.treadle.internal.jdk;

/** The options of JFR that only {@code jcmd} and the command line can set. */
public final class JfrOptions {
    private static final String OPTIONS = "jdk.jfr.internal.Options";
    private static final int DEFAULT_STACK_DEPTH = 64;

    private JfrOptions() {}

    public static int stackDepth() {
        try {
            return (int) JavaBase.accessible(JavaBase.load(OPTIONS).getMethod("getStackDepth"))
                    .invoke(null);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Works only before JFR's first recording. It keeps a depth that the user has chosen. */
    public static void raiseStackDepth(int frames) {
        if (stackDepth() != DEFAULT_STACK_DEPTH) return;
        try {
            JavaBase.accessible(JavaBase.load(OPTIONS).getMethod("setStackDepth", Integer.class))
                    .invoke(null, frames);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }
}
