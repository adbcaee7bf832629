package dev.treadle.diagnostics;

import java.util.List;
import java.util.Optional;

/**
 * A scheduler's statistics at about one moment. They are read while it runs, so they need not add up exactly. Only Treadle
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

    /** Whether a goroutine that computes can be suspended. If not, it is detached: it loses its P and runs on. */
    enum Suspension {
        /** Nothing has had to be suspended, so the JVM has not been asked. */
        NOT_NEEDED_YET,
        /** It is being set up, which takes a few tenths of a second. */
        STARTING,
        /** It works. */
        READY,
        /** The setting {@code treadle.suspend} is false. */
        TURNED_OFF,
        /** A debugger or another agent holds JVMTI's capability to suspend, which only one can have. */
        TAKEN,
        /** It does not work on this JVM. {@link SchedulerStats#suspensionFailure} says why. */
        UNAVAILABLE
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

    /** Returns the runnable goroutines that are in no P's queue, suspended and held ones and queued long work included. */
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

    /** Returns the runnable goroutines that are stopped on their OS threads until they get a P again. */
    int suspended();

    /** Returns the runnable goroutines that compute for long, have yielded, and wait for their turn. */
    int queuedLongWork();

    /** Returns the runnable goroutines that are held behind long work: new ones, or to save memory all short work. */
    int held();

    /** Tells whether long work has so much of the heap that finishing it goes before starting more. */
    boolean savesMemory();

    /** Returns whether goroutines can be suspended. */
    Suspension suspension();

    /** Says why, if that is {@link Suspension#TAKEN} or {@link Suspension#UNAVAILABLE}. */
    Optional<String> suspensionFailure();

    /** Returns the timers in the Ps' heaps, with cancelled ones that have not been removed yet. */
    int timers();

    /** Returns how often a P has taken goroutines from another. */
    long steals();

    /** Returns how often a P has left a blocked goroutine. */
    long handOffs();

    /** Returns how often a goroutine has yielded when asked, or been suspended. */
    long preemptions();

    /** Returns how often a P has left a goroutine that went on computing. */
    long detaches();

    /** Tells whether Treadle's netpoller serves sockets. If not, the JDK's pollers do. */
    boolean usesNetpoller();

    /** Returns the goroutines that wait in the netpoller. */
    int socketWaiters();

    /** Returns how many waits the netpoller has left to the JDK's pollers, as when descriptors have run out. */
    long socketWaitsLeftToJdk();
}
