package dev.treadle.diagnostics;

import java.util.List;

/**
 * A scheduler's figures at about one moment. They are read while it runs, so they need not add up exactly. Only Treadle
 * implements this interface, and later releases may add to it.
 */
public interface SchedulerStats {
    /** Where the number of Ps came from. */
    enum MaxProcsSource {
        /** {@code Scheduler.Builder.maxProcs}. */
        BUILDER,
        /** The setting {@code treadle.maxProcs}, or under the agent {@code jdk.virtualThreadScheduler.parallelism}. */
        PROPERTY,
        /** The variable {@code GOMAXPROCS}. */
        ENVIRONMENT,
        /** A call to {@code setMaxProcs}. */
        CALL,
        /** The CPUs that the process may run on. */
        AFFINITY,
        /** A container's CPU quota. */
        QUOTA
    }

    /** Returns the number of Ps. */
    int maxProcs();

    /** Returns where the number of Ps came from. */
    MaxProcsSource maxProcsSource();

    /** Returns the Ps that have nothing to run. */
    int idleProcs();

    /** Returns the scheduler's OS threads: its Ms and sysmon. */
    int threads();

    /** Returns the Ms that are looking for work to steal. */
    int spinningThreads();

    /** Returns the Ms that are parked until they are needed. */
    int idleThreads();

    /** Returns how many OS threads it has ever started. */
    int threadsCreated();

    /** Returns the runnable goroutines that are in no P's queue, preempted ones included. */
    int globalQueue();

    /** Returns the length of each P's ring, without its runnext slot. */
    List<Integer> localQueues();

    /** Returns the goroutines that have started and not ended. */
    long goroutines();

    /** Returns how many goroutines have ever started. */
    long goroutinesCreated();

    /** Returns the goroutines that hold an OS thread in a blocking call, and no P. */
    int blocked();

    /** Returns the goroutines that compute on an OS thread without a P. */
    int detached();

    /** Returns the timers in the Ps' heaps, with cancelled ones that have not been removed yet. */
    int timers();

    /** Returns how often a P has taken goroutines from another. */
    long steals();

    /** Returns how often a P has left a blocked goroutine. */
    long handOffs();

    /** Returns how often a goroutine has yielded because it was asked to. */
    long preemptions();

    /** Returns how often a P has left a goroutine that would not yield. */
    long detaches();

    /** Tells whether Treadle's netpoller serves sockets. If not, the JDK's pollers do. */
    boolean usesNetpoller();

    /** Returns the goroutines that wait in the netpoller. */
    int socketWaiters();

    /** Returns how many waits the netpoller has left to the JDK's pollers, as when descriptors have run out. */
    long socketWaitsLeftToJdk();
}
