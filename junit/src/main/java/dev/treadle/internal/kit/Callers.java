package dev.treadle.internal.kit;

import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** Tells the code of a test and its libraries from what serves the whole JVM, and so keeps real time and real threads. */
public final class Callers {
    /** Their threads run other tests, or wait for this one. */
    public static final List<String> TEST_RUNNERS = List.of(
            "org.junit.", "org.testng.", "org.apache.maven.", "org.gradle.", "worker.org.gradle.", "com.intellij.");

    private static final List<String> OTHER_SERVICES = List.of(
            "ch.qos.logback.",
            "java.util.logging.",
            "java.util.prefs.",
            "org.apache.log4j.",
            "org.apache.logging.",
            "org.jacoco.",
            "org.jboss.logmanager.",
            "org.slf4j.",
            "org.tinylog.");

    /** Its assertions act for the test. Otherwise {@code assertTimeoutPreemptively} would take it out of its bubble. */
    private static final String ASSERTIONS = "org.junit.jupiter.api.";

    private static final List<String> TREADLE = List.of("dev.treadle.internal.", "dev.treadle.diagnostics.");

    /** These act for whoever calls them. */
    private static final List<String> RELAYS = List.of(
            "dev.treadle.internal.kit.",
            "dev.treadle.internal.spawn.",
            "dev.treadle.junit.",
            "java.lang.Iterable",
            "java.lang.ScopedValue",
            "java.lang.System$",
            "java.lang.Thread",
            "java.lang.Treadle",
            "java.lang.VirtualThread",
            "java.lang.invoke.",
            "java.util.",
            "jdk.internal.misc.ThreadFlock",
            "jdk.internal.vm.");

    private static final StackWalker WALKER = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);

    private Callers() {}

    /** Tells whether the present call is made for the test, and not for a service or a class's initializer. */
    public static boolean isTest() {
        return WALKER.walk(Callers::isTest);
    }

    static boolean isService(String className) {
        return (isIn(TEST_RUNNERS, className) && !className.startsWith(ASSERTIONS)) || isIn(OTHER_SERVICES, className);
    }

    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
    }

    private static boolean isTest(Stream<StackFrame> stack) {
        boolean callerFound = false;
        for (Iterator<StackFrame> frames = stack.iterator(); frames.hasNext(); ) {
            StackFrame frame = frames.next();
            if (frame.getMethodName().equals("<clinit>")) return false;
            if (callerFound) continue;
            String name = frame.getClassName();
            if (isService(name)) return false;
            if (isIn(RELAYS, name)) continue;
            if (isJdk(frame.getDeclaringClass()) || isIn(TREADLE, name)) return false;
            callerFound = true;
        }
        return true;
    }

    private static boolean isIn(List<String> prefixes, String className) {
        for (String prefix : prefixes) {
            if (className.startsWith(prefix)) return true;
        }
        return false;
    }
}
