package dev.treadle.internal.kit;

import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;

/** The part of {@link TestHooks} that is about platform threads and the JDK's pools. */
public interface ThreadHooks {
    /** Replaces the daemon status that a new platform thread inherits, which from a virtual thread is always true. */
    boolean startsAsDaemon();

    /** Precedes the start of a platform thread, and tells whether a {@link StandIns stand-in} has started instead. */
    boolean adopt(Thread thread);

    /** Follows the constructor of a {@code ThreadPoolExecutor} or a {@code ForkJoinPool}. */
    void poolCreated(Executor pool);

    /** Precedes the start of one of that pool's threads. */
    void workerStarting(Thread worker, Executor pool);

    /** In a thread that begins to work for a {@code ThreadPoolExecutor}. */
    void working(Executor pool);

    /** Tells whether the test is over, and the pool's idle workers are to end. */
    boolean retiresWorkersOf(Executor pool);

    /** Tells whether the pool's threads are the test's, and so go by its clock. */
    boolean runsInside(Executor pool);

    /** Precedes the handing of a task to a pool's threads. */
    void submitting(Executor pool);

    /** Precedes the queueing of a task, and tells whether the test runs it instead of the pool. */
    boolean submit(ForkJoinPool pool, ForkJoinTask<?> task);

    /** As {@link #submit}, for a {@link DelayedTask}. */
    boolean schedule(ForkJoinPool pool, ForkJoinTask<?> task);

    /** Precedes the cancellation of a {@link DelayedTask}. */
    void cancelling(ForkJoinTask<?> task);

    /** Waits for the tasks that {@link #submit} has taken, and tells whether they have ended in time. */
    boolean awaitCommonTasks(long nanos) throws InterruptedException;
}
