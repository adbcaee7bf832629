package dev.treadle.internal.spawn;

import dev.treadle.internal.jdk.ManualStart;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A goroutine that a timer or a cancellation starts later, perhaps on an M. Its thread is made beforehand, by whoever asks
 * for it: it inherits from that caller, and the decorator, which is user code, runs there too. Starting it then needs no
 * memory, and no lock that a goroutine can hold.
 */
public final class DeferredGoroutine implements Runnable {
    private final long creatorId;
    private final Routine routine;
    private final Runnable step;
    private final CompletableFuture<@Nullable Void> settled = new CompletableFuture<>();

    /** What the thread runs. */
    record Body(Runnable task) implements Runnable {
        @Override
        public void run() {
            ManualStart.enlist();
            task.run();
        }
    }

    DeferredGoroutine(SchedulerCore scheduler, Runnable body) {
        Routine creator = Routine.current();
        this.creatorId = creator == null ? 0 : creator.id();
        this.routine = new Routine(scheduler, null, new Body(body));
        this.step = ManualStart.prepare(routine.thread());
    }

    /** Returns one for Treadle's own work, which no decorator sees. */
    public static DeferredGoroutine ofOurs(SchedulerCore scheduler, Runnable body) {
        var deferred = new DeferredGoroutine(scheduler, body);
        deferred.routine.exemptFromHolding(); // It may be what cancels the work that it would be held behind.
        return deferred;
    }

    public Thread thread() {
        return routine.thread();
    }

    /** Starts it, once. A closing scheduler still takes it, since one of its goroutines may be waiting for it. */
    @Override
    public void run() {
        try {
            if (routine.scheduler().admitDeferred(routine, step, creatorId)) started(routine.thread());
        } finally {
            settled.complete(null);
        }
    }

    /** The test kit puts its hook here, as it does in {@link Thread#start}. */
    @SuppressWarnings("UnusedVariable")
    private static void started(Thread thread) {}

    /** Says that nobody will start it. */
    public void abandon() {
        settled.complete(null);
    }

    /** Waits out a start that has been decided on. Tells whether the thread is alive. */
    public boolean awaitStart() {
        settled.join();
        return routine.thread().isAlive();
    }
}
