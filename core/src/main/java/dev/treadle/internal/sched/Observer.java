package dev.treadle.internal.sched;

import org.jspecify.annotations.Nullable;

/**
 * Sees what happens in every scheduler, between {@link Observers#add} and {@link Observers#remove}, and perhaps just after.
 * It is told <i>before</i> a G or a P is published, and <i>after</i> one has been taken, so causes come ahead of effects.
 *
 * <p>Its methods run inside the scheduler, on an M, on sysmon or in a pinned goroutine. So they must not throw (not even
 * for want of memory), block, load a class or take any lock but a {@code SpinLock}.
 */
public interface Observer extends QueueListener<Routine> {
    /** What a mounted goroutine does without a P. */
    enum Absence {
        BLOCKED,
        DETACHED,
        SUSPENDED
    }

    /** On the creator's thread. The G has its id, and is about to be queued. */
    default void created(Routine routine) {}

    /**
     * On the waker's thread: the JDK asks to run the G. That includes a yield, and a repeat after a stack dump.
     *
     * @param queues whether the caller now owns the G and is about to queue it; if not, it is on an M or in a queue
     */
    default void woken(Routine routine, boolean queues) {}

    /** In the goroutine, which has just locked itself to its M. */
    default void lockedThread(Routine routine) {}

    /** In the goroutine, which has just entered or left a scheduling group. */
    default void groupChanged(Routine routine) {}

    /** On the M, which holds a P and is about to mount the G. */
    default void running(Machine machine, Routine routine) {}

    /**
     * On the M, which has unmounted the G and still owns it. It may have lost its P.
     *
     * @param state the JDK's, for the tests in {@code VirtualThreads}
     */
    default void stopped(Machine machine, Routine routine, int state) {}

    /**
     * Under the policy's lock, which keeps the G on its M.
     *
     * @param taken the P that it has just lost, or null if it had none
     */
    default void absent(Machine machine, Routine routine, @Nullable Processor taken, Absence absence) {}

    /** Under that lock: the G, which was suspended or detached, is given a P again. */
    default void granted(Machine machine, Routine routine, Processor processor) {}

    /** On the M that has taken it. */
    default void processorStarted(Processor processor) {}

    default void processorIdled(Processor processor) {}

    /** On an M that gives its P up between turns, to a locked goroutine's M or a preempted one's. */
    default void processorPassed(Processor processor, Cause cause) {}

    default void machineStarted(Machine machine) {}

    default void machineEnded(Machine machine) {}

    default void resized(SchedulerCore scheduler, int processors) {}

    /** The policy has stopped short work until long work frees memory, or lets it run again. */
    default void shortWorkStopped(SchedulerCore scheduler, boolean stopped) {}

    /** Tells whether sysmon must watch for the end of blocking calls even while every P is idle. */
    default boolean timesCalls() {
        return false;
    }
}
