package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.JdkFrames;
import java.util.List;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Recognizes the JDK's waits by its private classes and methods. */
public final class JdkWaits {
    private static final List<String> OUTSIDE_CALLS = List.of("java.lang.Process", "jdk.internal.net.http.");

    private JdkWaits() {}

    /** Tells whether a wait in this frame is for a socket or a process, and so ends only from outside a bubble. */
    public static boolean waitsOutside(StackTraceElement frame) {
        return JdkFrames.isSocketCall(frame) || OUTSIDE_CALLS.stream().anyMatch(frame.getClassName()::startsWith);
    }

    /** Tells whether it is the frame of a timer's or a scheduled executor's thread that waits for its next task. */
    public static boolean awaitsTimedTask(StackTraceElement frame) {
        return frame.getClassName().equals("java.util.TimerThread")
                || frame.getClassName().endsWith("$DelayedWorkQueue");
    }

    /** Tells whether it is the stack of a pool's or a timer's thread that has no task. */
    public static boolean isIdleWorker(StackTraceElement[] stack) {
        for (int i = 1; i < stack.length; i++) {
            String method = stack[i].getClassName() + "." + stack[i].getMethodName();
            if (method.equals("java.util.concurrent.ThreadPoolExecutor.getTask")) return true;
            if (method.equals("java.util.TimerThread.mainLoop"))
                return stack[i - 1].getMethodName().equals("wait");
        }
        return false;
    }

    /** Takes what {@code LockSupport.getBlocker} returned. */
    public static boolean isReentrantLock(Object blocker) {
        return blocker.getClass().getNestHost() == ReentrantLock.class;
    }

    /** Returns the threads that are queued before this one at a {@code ReentrantLock}, given its blocker. */
    public static Stream<Thread> aheadOf(Thread thread, Object blocker) {
        return List.copyOf(((AbstractQueuedSynchronizer) blocker).getQueuedThreads()).reversed().stream()
                .takeWhile(queued -> !queued.equals(thread));
    }

    /** Returns the simple name by which users know one of the JDK's classes. */
    public static String publicName(String simpleName) {
        return simpleName.equals("ProcessImpl") ? "Process" : simpleName;
    }
}
