package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.VirtualThreads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A goroutine that a timer or a cancellation starts later, perhaps on an M. Its thread is made beforehand, by whoever asks
 * for it: it inherits from that caller, and the decorator, which is user code, runs there too.
 */
public final class Deferred implements Executor, Runnable {
    private final SchedulerCore scheduler;
    private final long creatorId;
    private final Thread thread;
    private final CompletableFuture<@Nullable Void> settled = new CompletableFuture<>();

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
            settled.complete(null);
        }
    }

    /** Says that nobody will start it. */
    public void abandon() {
        settled.complete(null);
    }

    /** Waits out a start that has been decided on. Tells whether the thread is alive. */
    public boolean awaitStart() {
        settled.join();
        return thread.isAlive();
    }

    @Override
    public void execute(Runnable step) {
        scheduler.adoptDeferred(step, creatorId);
    }
}
