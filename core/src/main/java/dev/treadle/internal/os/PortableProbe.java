package dev.treadle.internal.os;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;

/**
 * Asks the JVM, which cannot tell a sleeping thread from one that waits for a CPU. So a thread counts as asleep once its
 * CPU time has stood still for long enough: briefly in native code, where blocking is likely, and longer elsewhere.
 *
 * <p>Until {@link #link} has run, and for good in a runtime without {@code java.management}, every thread seems to compute.
 * One that blocks then loses its P as a busy one does.
 */
final class PortableProbe implements ThreadProbe {
    private static final long NATIVE_PATIENCE_NANOS = 2_000_000;
    private static final long PATIENCE_NANOS = 20_000_000; // Windows counts CPU time in steps of 16 ms.

    private static volatile boolean linked;

    private final long threadId;

    // So that the time does not jump when the JVM's clock takes over.
    private boolean usesClock;
    private long last;
    private long offset;

    PortableProbe(long threadId) {
        this.threadId = threadId;
    }

    static void link() {
        if (linked || ModuleLayer.boot().findModule("java.management").isEmpty()) return;
        long own = Thread.currentThread().threadId();
        // All, since describing a thread that waits for a lock links more of the JDK.
        for (long id : Bean.THREADS.getAllThreadIds()) Bean.isInNative(id);
        linked = Bean.cpuNanos(own) >= 0;
    }

    @Override
    public ThreadProbe copy() {
        return new PortableProbe(threadId);
    }

    @Override
    public long cpuNanos() {
        if (!linked) {
            last = System.nanoTime();
            return last;
        }
        long clock = Bean.cpuNanos(threadId);
        if (!usesClock) offset = last - clock;
        usesClock = true;
        return clock + offset;
    }

    @Override
    public boolean isAsleep(long stillNanos) {
        if (!linked || stillNanos < NATIVE_PATIENCE_NANOS) return false;
        return stillNanos >= PATIENCE_NANOS || Bean.isInNative(threadId);
    }

    private static final class Bean {
        private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

        static long cpuNanos(long threadId) {
            if (!THREADS.isThreadCpuTimeEnabled()) THREADS.setThreadCpuTimeEnabled(true);
            return THREADS.getThreadCpuTime(threadId);
        }

        static boolean isInNative(long threadId) {
            ThreadInfo info = THREADS.getThreadInfo(threadId);
            return info != null && info.isInNative();
        }
    }
}
