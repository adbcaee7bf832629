package dev.treadle.internal.sched;

/** Hears of each move through the run queues: before an item is published, and after one has been taken. */
public interface QueueListener<T> {
    /** Where a runnable goroutine waits. */
    enum Place {
        RUNNEXT,
        RING,
        GLOBAL,
        GLOBAL_FRONT,
        /** With the policy, as a job that has yielded. */
        LONG_WORK,
        /** With the policy, which does not let it start yet. */
        HELD,
        HELD_FOR_MEMORY,
        /** In its scheduling group's queue, while the Ps are split by weight. */
        GROUP
    }

    /** The P's id counts only for runnext and the ring. */
    default void queued(T item, Place place, int processor) {}

    /** As {@link #queued}, for the global queue when the scheduler has a reason to give. */
    default void queuedGlobally(T item, Place place, Cause cause) {
        queued(item, place, 0);
    }

    /** A theft moves items to the thief's ring, and ends with the one that the thief runs next. */
    default void stolen(T item, int thief, int victim, boolean runsNext) {}
}
