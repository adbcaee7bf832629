package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.Method;

/** The Java half of the {@code java} command, so that Treadle's launcher accepts and refuses the same programs. */
public final class JavaLauncher {
    /** How a program is named. The numbers are those of {@code sun.launcher.LauncherHelper}. */
    public enum Mode {
        CLASS(1),
        JAR(2),
        SOURCE(4);

        private final int number;

        Mode(int number) {
            this.number = number;
        }
    }

    private static final String SOURCE_LAUNCHER = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

    private JavaLauncher() {}

    /**
     * Obeys a jar's manifest and loads the main class, without initializing it. For a source program that is the JDK's
     * class that compiles and runs it. If there is nothing to run, the JDK says why and exits with 1.
     */
    public static Class<?> loadMainClass(Mode mode, String program) {
        Lookup lookup = JavaBase.lookup();
        String what = mode == Mode.SOURCE ? SOURCE_LAUNCHER : program;
        try {
            return (Class<?>) lookup.findStatic(
                            JavaBase.load("sun.launcher.LauncherHelper"),
                            "checkAndLoadMain",
                            methodType(Class.class, boolean.class, int.class, String.class))
                    .invokeExact(true, mode.number, what);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Returns the method that {@code java} would call (JLS 12.1.4), of a class from {@link #loadMainClass}. */
    public static Method mainMethod(Class<?> mainClass) {
        try {
            Method main = (Method) JavaBase.lookup()
                    .findStatic(
                            JavaBase.load("jdk.internal.misc.MethodFinder"),
                            "findMainMethod",
                            methodType(Method.class, Class.class))
                    .invokeExact(mainClass);
            // Like the native launcher's call, this one must reach into packages that are not exported.
            return JavaBase.accessible(main);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }
}
