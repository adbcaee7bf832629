package dev.treadle;

import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Spawn;
import dev.treadle.internal.timer.Clock;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The goroutine of {@link Go#run}, whose result or failure goes to the caller and nowhere else. */
final class Awaited<R extends @Nullable Object, X extends Exception> extends Spawn {
    private final Computation<R, X> task;
    // Read once the thread has ended.
    private @Nullable R result;
    private @Nullable Throwable failure;

    Awaited(Computation<R, X> task) {
        this.task = Objects.requireNonNull(task, "go of nil func value: the task is null");
    }

    /** Passes an interrupt on and keeps waiting, as if the caller ran the task itself. */
    @SuppressWarnings("NullAway") // The result is null only if R allows it.
    R runOn(SchedulerCore scheduler) throws X {
        Thread thread = start(scheduler, null).thread();
        boolean interrupted = false;
        while (!Parking.join(thread, Clock.NEVER)) {
            interrupted |= Thread.interrupted();
            thread.interrupt();
        }
        if (interrupted) Thread.currentThread().interrupt();
        if (failure != null) Spawn.<X>rethrow(failure);
        return result;
    }

    @Override
    protected void work() throws X {
        result = task.call();
    }

    @Override
    protected void ended(@Nullable Throwable thrown) {
        failure = thrown;
    }

    @Override
    protected boolean reportsFailure() {
        return false;
    }
}
