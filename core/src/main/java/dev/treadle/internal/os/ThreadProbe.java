package dev.treadle.internal.os;

/** Lets one thread, such as sysmon, see from outside whether a platform thread is working. */
public interface ThreadProbe {
    /** Returns a probe of the calling platform thread. */
    static ThreadProbe ofCurrentThread(boolean portable) {
        ThreadProbe linux = portable ? null : LinuxProbe.ofCurrentThread();
        return linux != null ? linux : new PortableProbe(Thread.currentThread().threadId());
    }

    /** Gives all probes the real CPU clock in place of an estimate. It takes long, and loads classes. */
    static void link(boolean portable) {
        if (ofCurrentThread(portable).asksKernel()) LinuxProbe.link();
        else PortableProbe.link();
    }

    /** Tells whether it asks the kernel, and not the JVM. */
    default boolean asksKernel() {
        return this instanceof LinuxProbe;
    }

    /** Returns a probe of the same thread, for another observer. */
    ThreadProbe copy();

    /** Sets the thread's {@link KernelSlice}, where it has one. */
    default void setSlice(long nanos) {}

    /** Returns the CPU time of a live thread. Only differences mean anything. */
    long cpuNanos();

    /**
     * Tells whether the thread is blocked, as opposed to running or waiting for a CPU.
     *
     * @param stillNanos for how long its CPU time has not moved
     */
    boolean isAsleep(long stillNanos);
}
