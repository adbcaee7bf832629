package dev.treadle;

import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;

/** A scheduler, seen as an executor. */
final class SchedulerExecutor extends AbstractExecutorService {
    private final SchedulerCore scheduler;

    SchedulerExecutor(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    @Override
    public void execute(Runnable task) {
        var _ = GoroutineHandle.start(scheduler, null, Objects.requireNonNull(task, "the task is null")::run);
    }

    @Override
    public void shutdown() {
        scheduler.shutdown();
    }

    /** Every task has its goroutine already, so none is returned. */
    @Override
    public List<Runnable> shutdownNow() {
        scheduler.shutdownNow();
        return List.of();
    }

    @Override
    public boolean isShutdown() {
        return scheduler.lifecycle().isClosing();
    }

    @Override
    public boolean isTerminated() {
        return !scheduler.monitor().thread().isAlive();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        unit.timedJoin(scheduler.monitor().thread(), timeout);
        return isTerminated();
    }

    @Override
    public void close() {
        Routine caller = Routine.current();
        if (caller != null && caller.scheduler().equals(scheduler)) {
            throw new IllegalStateException(
                    "A goroutine cannot close its own scheduler, which would wait for it. Call shutdown() instead.");
        }
        super.close();
    }
}
