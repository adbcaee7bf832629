package dev.treadle.internal.jdk;

import java.util.List;
import java.util.Set;

/** Tells by its class's name whether a frame is Treadle's, a library's or the program's. */
public final class FrameOwners {
    private static final Set<String> API = Set.of(
            "dev.treadle", "dev.treadle.sync", "dev.treadle.time", "dev.treadle.diagnostics", "dev.treadle.junit");
    private static final List<String> PLUMBING = List.of(
            "dev.treadle.internal.",
            "dev.treadle.GoroutineHandle",
            "dev.treadle.AwaitedGoroutine",
            "dev.treadle.junit.BubbleStage",
            "dev.treadle.junit.BubbleCarrier",
            "dev.treadle.junit.RealStage",
            "dev.treadle.junit.Stage",
            "org.junit.jupiter.engine.",
            "org.junit.platform.");
    /** Libraries that wait on a program's behalf. The program's own method says more than theirs. */
    private static final List<String> LIBRARIES = List.of(
            "ch.qos.logback.",
            "com.fasterxml.",
            "com.google.common.",
            "com.mysql.",
            "com.zaxxer.",
            "io.netty.",
            "jakarta.",
            "kotlin.",
            "okhttp3.",
            "org.apache.",
            "org.eclipse.",
            "org.h2.",
            "org.hibernate.",
            "org.postgresql.",
            "org.slf4j.",
            "org.springframework.",
            "redis.clients.",
            "scala.");

    private FrameOwners() {}

    /** Tells whether it is neither the JDK's nor Treadle's. */
    public static boolean isProgram(StackTraceElement frame) {
        return !JdkFrames.isJdk(frame) && !isApi(frame) && !isRuntime(frame);
    }

    /** Tells whether it is Treadle's own machinery, or a test runner's. */
    public static boolean isRuntime(StackTraceElement frame) {
        return JdkFrames.isIn(PLUMBING, frame);
    }

    public static boolean isLibrary(StackTraceElement frame) {
        return JdkFrames.isIn(LIBRARIES, frame);
    }

    public static boolean isApi(StackTraceElement frame) {
        String type = frame.getClassName();
        return type.startsWith("dev.treadle.") && API.contains(type.substring(0, type.lastIndexOf('.')));
    }
}
