package dev.treadle.internal.kit;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Delayed;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.TimeUnit;

/** A task that was scheduled on a {@code ForkJoinPool}, as those of {@code orTimeout} are. */
public record DelayedTask(ForkJoinTask<?> task) {
    private static final String TYPE = "java.util.concurrent.DelayScheduler$ScheduledForkJoinTask";
    private static final VarHandle WHEN = Privates.field(TYPE, "when");
    private static final VarHandle PERIOD = Privates.field(TYPE, "nextDelay");
    private static final VarHandle RUNNABLE = Privates.field(TYPE, "runnable");
    private static final MethodHandle SCHEDULE = Privates.method(TYPE, "schedule");

    public long nanosLeft() {
        return ((Delayed) task).getDelay(TimeUnit.NANOSECONDS);
    }

    /** Runs it as its pool would, and tells whether it is to run again. */
    public boolean run() {
        long period = (long) PERIOD.get(task);
        var body = (Runnable) RUNNABLE.get(task);
        if (period == 0 || body == null || task.isDone()) {
            JdkPools.execute(task);
            return false;
        }
        try {
            body.run();
        } catch (Throwable e) {
            task.completeExceptionally(e);
        }
        postpone(period > 0 ? period : -period - nanosLeft()); // A negative one counts from the end of a run.
        return !task.isDone();
    }

    public void postpone(long nanos) {
        WHEN.set(task, (long) WHEN.get(task) + nanos);
    }

    /** Gives it to its pool after all. */
    public void schedule() {
        Privates.call(SCHEDULE, task);
    }
}
