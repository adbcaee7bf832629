package dev.treadle.diagnostics;

/** {@link Metrics} for JMX, once {@link Diagnostics#registerMXBean} is called. Only Treadle implements it. */
public interface SchedulerMXBean {
    /** The name that it is registered under. */
    String OBJECT_NAME = "dev.treadle:type=Scheduler";

    /** Returns the number of Ps. */
    long getMaxProcs();

    /** Returns the OS threads: Ms and sysmons. */
    long getThreads();

    /** Returns how many OS threads have ever started. */
    long getThreadsCreated();

    /** Returns the goroutines that have started and not ended. */
    long getGoroutines();

    /** Returns how many goroutines have ever started. */
    long getGoroutinesCreated();

    /** Returns the goroutines that compute, detached ones included. */
    long getRunning();

    /** Returns the goroutines that wait for a P, suspended and held ones included. */
    long getRunnable();

    /** Returns the goroutines that wait for anything else, and hold no thread. */
    long getWaiting();

    /** Returns the goroutines that hold a thread in a blocking call: Go's {@code not-in-go}. */
    long getBlocked();

    /** Returns the goroutines that compute without a P. */
    long getDetached();

    /** Returns the runnable goroutines that are stopped on their OS threads. */
    long getSuspended();

    /** Returns the runnable goroutines that compute for long, have yielded, and wait for their turn. */
    long getQueuedLongWork();

    /** Returns the runnable goroutines that are held behind long work: new ones, or to save memory all short work. */
    long getHeld();

    /** Returns those of the held goroutines that wait because long work has much of the heap. */
    long getHeldForMemory();

    /** Returns how often a P has taken goroutines from another. */
    long getSteals();

    /** Returns how often a P has left a blocked goroutine. */
    long getHandOffs();

    /** Returns how often a goroutine has yielded when asked, or been suspended. */
    long getPreemptions();

    /** Returns how often a P has left a goroutine that went on computing. */
    long getDetaches();

    /** Returns the median wait for a P, over all the time that it has been sampled. */
    double getSchedulingLatencyMedianSeconds();

    /** Returns the 99th percentile of that wait. */
    double getSchedulingLatency99thPercentileSeconds();

    /** Returns an estimate of the total time that goroutines have waited for locks. */
    double getLockWaitSeconds();

    /** Returns a dump of the goroutines, with equal stacks folded. */
    String dumpGoroutines();
}
