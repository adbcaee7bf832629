package dev.treadle.internal.sched;

/**
 * Sees goroutines' transitions in every scheduler, between {@link Observers#add} and {@link Observers#remove}, and
 * perhaps just after.
 *
 * <p>Its methods run inside the scheduler, on an M, on sysmon or in a pinned goroutine. So they must not throw (not even
 * for want of memory), block, load a class or take any lock but a {@code SpinLock}.
 */
public interface Observer {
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

    /** On the M, which holds a P and is about to mount the G. */
    default void running(Machine machine, Routine routine) {}

    /**
     * On the M, which has unmounted the G and still owns it. It may have lost its P.
     *
     * @param state the JDK's, for the tests in {@code VirtualThreads}
     */
    default void stopped(Machine machine, Routine routine, int state) {}

    /** Under {@link LongWork}'s lock: the G has lost its P, or is still without one, and is now suspended or is not. */
    default void absent(Routine routine, boolean suspended) {}

    /** Under that lock: the G, which was suspended or detached, has a P again. */
    default void granted(Routine routine) {}
}
