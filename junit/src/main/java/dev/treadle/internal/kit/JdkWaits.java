package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.JdkFrames;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/** Recognizes the JDK's waits by its private classes and methods. */
public final class JdkWaits {
    private static final List<String> OUTSIDE_CALLS =
            List.of("java.lang.Process", "jdk.internal.net.http.", "java.util.concurrent.ForkJoinTask");

    private JdkWaits() {}

    /** Tells whether a wait in this frame is for a socket, a process or a pool, and so ends only from outside a bubble. */
    public static boolean waitsOutside(StackTraceElement frame) {
        return JdkFrames.isSocketCall(frame) || OUTSIDE_CALLS.stream().anyMatch(frame.getClassName()::startsWith);
    }

    /** Tells whether it is the frame of a timer's or a scheduled executor's thread that waits for its next task. */
    public static boolean awaitsTimedTask(StackTraceElement frame) {
        return frame.getClassName().equals("java.util.TimerThread")
                || frame.getClassName().endsWith("$DelayedWorkQueue");
    }

    /** Takes what {@code LockSupport.getBlocker} returned. */
    public static boolean isReentrantLock(Object blocker) {
        return blocker.getClass().getNestHost() == ReentrantLock.class;
    }

    public static boolean isUnfairLock(Object blocker) {
        return blocker.getClass().getSimpleName().equals("NonfairSync");
    }

    /** Returns the simple name by which users know one of the JDK's classes. */
    public static String publicName(String simpleName) {
        return simpleName.equals("ProcessImpl") ? "Process" : simpleName;
    }
}
