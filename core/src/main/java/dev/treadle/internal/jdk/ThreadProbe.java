package dev.treadle.internal.jdk;

/** Lets sysmon see from outside whether a platform thread is working. Only sysmon calls it. */
public interface ThreadProbe {
    /** Returns a probe of the calling platform thread. */
    static ThreadProbe ofCurrentThread(boolean portable) {
        ThreadProbe linux = portable ? null : LinuxProbe.ofCurrentThread();
        return linux != null ? linux : new PortableProbe(Thread.currentThread());
    }

    /** Returns the CPU time that the thread has used, or a negative number once it has ended. */
    long cpuNanos();

    /**
     * Tells whether the thread is blocked, as opposed to running or waiting for a CPU.
     *
     * @param stillNanos for how long its CPU time has not moved
     */
    boolean isAsleep(long stillNanos);
}
