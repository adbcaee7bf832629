package dev.treadle.internal.jdk;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;

/**
 * Asks the JVM, which cannot tell a sleeping thread from one that waits for a CPU. So a thread counts as asleep once its
 * CPU time has stood still for long enough: briefly in native code, where blocking is likely, and longer elsewhere.
 */
final class PortableProbe implements ThreadProbe {
    private static final long NATIVE_PATIENCE_NANOS = 2_000_000;
    private static final long PATIENCE_NANOS = 20_000_000; // Windows counts CPU time in steps of 16 ms.

    private final long threadId;

    PortableProbe(Thread thread) {
        this.threadId = thread.threadId();
    }

    @Override
    public long cpuNanos() {
        ThreadMXBean threads = Bean.THREADS;
        if (!threads.isThreadCpuTimeEnabled()) threads.setThreadCpuTimeEnabled(true);
        return threads.getThreadCpuTime(threadId);
    }

    @Override
    public boolean isAsleep(long stillNanos) {
        if (stillNanos < NATIVE_PATIENCE_NANOS) return false;
        if (stillNanos >= PATIENCE_NANOS) return true;
        ThreadInfo info = Bean.THREADS.getThreadInfo(threadId);
        return info != null && info.isInNative();
    }

    private static final class Bean {
        static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    }
}
