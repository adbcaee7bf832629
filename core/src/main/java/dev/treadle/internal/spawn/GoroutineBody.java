package dev.treadle.internal.spawn;

import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.internal.jdk.ThreadTasks;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The body of a goroutine that our API starts: a task, and what follows it however it, or its decorator, ends. */
public abstract class GoroutineBody implements Runnable {
    protected abstract void work() throws Exception;

    /** Runs in the goroutine, last of all. */
    protected abstract void ended(@Nullable Throwable failure);

    /** Tells whether a failure goes to the uncaught-exception handler, because nobody is sure to ask for it. */
    protected boolean reportsFailure() {
        return true;
    }

    /** Returns what tells whether a waiter has been given its failure, or null if nobody can wait for it. */
    protected @Nullable BooleanSupplier delivery() {
        return null;
    }

    /** Returns the class of the user's task, by which a trace groups goroutines. */
    protected Class<?> taskType() {
        return getClass();
    }

    /** Returns the class of the user's task in what a goroutine's thread runs. */
    public static Class<?> taskTypeOf(Runnable body) {
        Runnable task = unwrapped(body);
        return task instanceof GoroutineBody ours ? ours.taskType() : task.getClass();
    }

    /** Returns the {@link #delivery} of a thread that is failing, for the test kit. */
    public static @Nullable BooleanSupplier deliveryOf(Thread thread) {
        return Routine.of(thread) != null && unwrapped(ThreadTasks.of(thread)) instanceof GoroutineBody ours
                ? ours.delivery()
                : null;
    }

    private static Runnable unwrapped(Runnable body) {
        Runnable task = body instanceof DeferredGoroutine.Body deferred ? deferred.task() : body;
        return task instanceof Decorated decorated ? decorated.owner() : task;
    }

    /** Starts the goroutine. If this throws, it has not started. */
    public final Routine start(SchedulerCore scheduler, @Nullable String name) {
        Preemption.checkpoint();
        var routine = new Routine(scheduler, name, body(scheduler));
        routine.thread().start();
        return routine;
    }

    /**
     * Starts a goroutine that the caller will wait for, with the caller's scoped values. Its {@link #ended} must call
     * {@link ScopedValues#drop}.
     */
    public final Thread startAwaited(SchedulerCore scheduler) {
        Preemption.checkpoint();
        Thread thread = new Routine(scheduler, null, body(scheduler)).thread();
        ScopedValues.passTo(thread);
        thread.start();
        return thread;
    }

    /** Readies the goroutine for a timer or a cancellation to start. */
    public final DeferredGoroutine defer(SchedulerCore scheduler) {
        Preemption.checkpoint();
        return new DeferredGoroutine(scheduler, body(scheduler));
    }

    private Runnable body(SchedulerCore scheduler) {
        return scheduler.options().decorator() == null ? this : decorated(scheduler);
    }

    @Override
    public final void run() {
        try {
            work();
        } catch (Throwable e) {
            fail(e);
            return;
        }
        ended(null);
    }

    private Runnable decorated(SchedulerCore scheduler) {
        Runnable decorated = scheduler.options().decorate(() -> {
            try {
                work();
            } catch (Exception e) {
                GoroutineBody.<RuntimeException>rethrow(e);
            }
        });
        return new Decorated(this, decorated);
    }

    /** What the thread runs under a decorator. */
    private record Decorated(GoroutineBody owner, Runnable body) implements Runnable {
        @Override
        public void run() {
            try {
                body.run();
            } catch (Throwable e) {
                owner.fail(e);
                return;
            }
            owner.ended(null);
        }
    }

    /** Reports first, since whoever waits for the end may exit the JVM. */
    private void fail(Throwable failure) {
        Thread thread = Thread.currentThread();
        try {
            if (reportsFailure() && !QuietEnds.include(failure)) {
                thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
            }
        } catch (Throwable e) {
            // The JDK ignores a thread's own handler that throws, too.
        } finally {
            ended(failure);
        }
    }

    /** Throws {@code failure} as it is, whether or not it is checked. */
    @SuppressWarnings("unchecked")
    public static <X extends Throwable> void rethrow(Throwable failure) throws X {
        throw (X) failure;
    }
}
