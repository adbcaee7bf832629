package dev.treadle.internal.config;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Names the module of the JDK that a runtime made by {@code jlink} lacks. */
public final class JdkModules {
    /** The packages beyond {@code java.base} that Treadle and its commands use. */
    private static final Map<String, String> BY_PACKAGE = Map.of(
            "java.lang.management.", "java.management",
            "javax.management.", "java.management",
            "com.sun.management.", "jdk.management",
            "jdk.management.", "jdk.management",
            "jdk.jfr.", "jdk.jfr",
            "com.sun.security.auth.", "jdk.security.auth");

    private JdkModules() {}

    /** Says which module the problem comes from and what to do, or returns null if it has another cause. */
    public static @Nullable String explain(Throwable problem) {
        for (Throwable cause = problem; cause != null; cause = cause.getCause()) {
            // A class whose initializer has failed before gives only the text of that failure.
            if (!(cause instanceof LinkageError || cause instanceof ClassNotFoundException)) continue;
            String message = String.valueOf(cause.getMessage()).replace('/', '.');
            for (Map.Entry<String, String> entry : BY_PACKAGE.entrySet()) {
                String module = entry.getValue();
                if (message.contains(entry.getKey())
                        && ModuleLayer.boot().findModule(module).isEmpty()) {
                    return "the Java runtime in " + System.getProperty("java.home") + " lacks the module " + module
                            + ". Add it with --add-modules, to jlink or to java.";
                }
            }
        }
        return null;
    }

    /** Returns {@link #explain}'s words if there are any, and otherwise the problem's own. */
    public static String describe(Throwable problem) {
        String missing = explain(problem);
        return missing == null ? problem.toString() : missing;
    }
}
