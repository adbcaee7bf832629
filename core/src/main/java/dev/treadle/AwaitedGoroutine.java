package dev.treadle;

import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.timer.Clock;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The goroutine of {@link Go#run}, whose result or failure goes to the caller and nowhere else. */
final class AwaitedGoroutine<R extends @Nullable Object, X extends Exception> extends GoroutineBody {
    private final Computation<R, X> task;
    private @Nullable Thread caller;
    private volatile boolean finished;

    // Read once the thread has ended.
    private @Nullable R result;
    private @Nullable Throwable failure;

    AwaitedGoroutine(Computation<R, X> task) {
        this.task = Objects.requireNonNull(task, "go of nil func value: the task is null");
        Parking.prepare();
    }

    /** Passes an interrupt on and keeps waiting, as if the caller ran the task itself. */
    R runOn(SchedulerCore scheduler) throws X {
        join(startAwaited(scheduler));
        return outcome();
    }

    /** The waiting caller sends the interrupt, because a cancellation may run on an M, where interrupting is unsafe. */
    R runUntil(ContextNode context) throws X {
        caller = Thread.currentThread();
        Thread thread;
        boolean cancelled;
        boolean interrupted = false;
        try (CancellationWaiter cancellation =
                CancellationWaiter.register(context)) { // First, since it can run out of memory.
            thread = startAwaited(Schedulers.current());
            while (!finished && !CancellationWaiter.isCancelled(cancellation)) {
                if (Parking.park(this, WaitReason.JOIN, Clock.NEVER)) continue;
                interrupted |= Thread.interrupted();
                thread.interrupt();
            }
            cancelled = !finished && CancellationWaiter.isCancelled(cancellation);
        }
        if (cancelled) thread.interrupt();
        join(thread);
        if (interrupted) Thread.currentThread().interrupt();
        if (!cancelled || failure == null || failure instanceof Error) return outcome();
        CancelledException error = context.error().orElseThrow();
        error.addSuppressed(failure);
        error.origin = context.origin(1);
        throw error;
    }

    private static void join(Thread thread) {
        boolean interrupted = false;
        while (true) {
            try {
                if (Parking.join(thread, Clock.NEVER)) break;
            } catch (OutOfMemoryError e) {
                Parking.awaitMemory(); // The task runs on, and its result must not be lost.
                continue;
            }
            interrupted |= Thread.interrupted();
            thread.interrupt();
        }
        if (interrupted) Thread.currentThread().interrupt();
    }

    @SuppressWarnings("NullAway") // The result is null only if R allows it.
    private R outcome() throws X {
        if (failure != null) GoroutineBody.<X>rethrow(failure);
        return result;
    }

    @Override
    protected Class<?> taskType() {
        return task.getClass();
    }

    @Override
    protected void work() throws X {
        result = task.call();
    }

    @Override
    protected void ended(@Nullable Throwable thrown) {
        failure = thrown;
        ScopedValues.drop();
        finished = true;
        LockSupport.unpark(caller);
    }

    @Override
    protected boolean reportsFailure() {
        return false;
    }
}
