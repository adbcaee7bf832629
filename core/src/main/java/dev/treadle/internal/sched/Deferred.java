package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.VirtualThreads;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;

/**
 * A goroutine that a timer or a cancellation starts later, perhaps on an M. Its thread is made beforehand, by whoever asks
 * for it: it inherits from that caller, and the decorator, which is user code, runs there too.
 */
public final class Deferred implements Executor, Runnable {
    private final SchedulerCore scheduler;
    private final long creatorId;
    private final Thread thread;
    private volatile boolean settled;

    Deferred(SchedulerCore scheduler, Runnable body) {
        Routine creator = Routine.current();
        this.scheduler = scheduler;
        this.creatorId = creator == null ? 0 : creator.id();
        this.thread = VirtualThreads.unstarted(this, null, body);
    }

    /** Returns one for Treadle's own work, which no decorator sees. */
    public static Deferred ofOurs(SchedulerCore scheduler, Runnable body) {
        return new Deferred(scheduler, body);
    }

    public Thread thread() {
        return thread;
    }

    /** Starts it, once. A closing scheduler still takes it, since one of its goroutines may be waiting for it. */
    @Override
    public void run() {
        try {
            thread.start();
        } catch (RejectedExecutionException ended) {
            // It has ended with its scheduler.
        } finally {
            settled = true;
        }
    }

    /** Says that nobody will start it. */
    public void abandon() {
        settled = true;
    }

    /** Waits out a start that has been decided on, which never unmounts for long. Tells whether the thread is alive. */
    public boolean awaitStart() {
        while (!settled) LockSupport.parkNanos(this, 50_000);
        return thread.isAlive();
    }

    @Override
    public void execute(Runnable step) {
        scheduler.adoptDeferred(step, creatorId);
    }
}
