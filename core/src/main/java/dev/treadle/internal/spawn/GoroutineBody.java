package dev.treadle.internal.spawn;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.Preemption;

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

    /** Returns the class of the user's task, by which a trace groups goroutines. */
    protected Class<?> taskType() {
        return getClass();
    }

    /** Starts the goroutine. If this throws, it has not started. */
    public final Routine start(SchedulerCore scheduler, @Nullable String name) {
        Preemption.checkpoint();
        var routine = new Routine(scheduler, name, body(scheduler));
        routine.thread().start();
        return routine;
    }

    /** Readies the goroutine for a timer or a cancellation to start. */
    public final DeferredGoroutine defer(SchedulerCore scheduler) {
        Preemption.checkpoint();
        return new DeferredGoroutine(scheduler, body(scheduler));
    }

    private Runnable body(SchedulerCore scheduler) {
        return scheduler.options.decorator() == null ? this : decorated(scheduler);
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
        Runnable decorated = scheduler.decorate(() -> {
            try {
                work();
            } catch (Exception e) {
                GoroutineBody.<RuntimeException>rethrow(e);
            }
        });
        return new Decorated(this, decorated);
    }

    record Decorated(GoroutineBody spawn, Runnable body) implements Runnable {
        @Override
        public void run() {
            try {
                body.run();
            } catch (Throwable e) {
                spawn.fail(e);
                return;
            }
            spawn.ended(null);
        }
    }

    /** Reports first, since whoever waits for the end may exit the JVM. */
    private void fail(Throwable failure) {
        Thread thread = Thread.currentThread();
        try {
            if (reportsFailure()) thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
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
