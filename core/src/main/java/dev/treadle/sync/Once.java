package dev.treadle.sync;

import dev.treadle.AnyTask;
import dev.treadle.CancelledException;
import dev.treadle.Computation;
import dev.treadle.Task;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.sync.MutexCore;
import dev.treadle.internal.timer.Clock;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Go's {@code sync.Once}: runs one task, while other callers wait. A task that calls its own {@code Once} deadlocks. */
public final class Once {
    private final MutexCore mutex = new MutexCore(WaitReason.MUTEX);
    private volatile boolean done;

    /** Creates one that has not run. */
    public Once() {}

    /** Returns a computation that runs {@code task} once, and gives its result, or throws its failure, on every call. */
    public static <R extends @Nullable Object, X extends Exception> Computation<R, X> value(Computation<R, X> task) {
        return new Value<>(Objects.requireNonNull(task, "the task is null"));
    }

    /**
     * Runs the task unless one has run, and returns once one has. A task that throws counts as run, and only its own caller
     * gets the failure.
     *
     * @throws CancelledException if the caller is interrupted while it waits for another's task
     */
    public <X extends Exception> void run(Task<X> task) throws X {
        Objects.requireNonNull(task, "the task is null");
        if (done) return;
        Preemption.checkpoint();
        if (!mutex.tryLock() && !mutex.contend(true, Clock.NEVER)) {
            if (done) return;
            throw new CancelledException("interrupted in sync.Once.Do");
        }
        try {
            if (!done) task.run();
        } finally {
            done = true;
            mutex.forgetLocker(); // Or a static Once would keep that thread for good.
            mutex.unlock();
        }
    }

    /** Is {@link #run(Task)} for Kotlin. */
    public void run(AnyTask task) throws Exception {
        Objects.requireNonNull(task, "the task is null");
        if (!done) run((Task<Exception>) task::run);
    }

    private static final class Value<R extends @Nullable Object, X extends Exception>
            implements Computation<R, X>, Task<RuntimeException> {
        private final Once once = new Once();

        // Published by the Once.
        private @Nullable Computation<R, X> task;
        private @Nullable R result;
        private @Nullable Throwable failure;

        Value(Computation<R, X> task) {
            this.task = task;
        }

        @Override
        public void run() {
            try {
                result = Objects.requireNonNull(task).call();
            } catch (Throwable e) {
                failure = e;
            }
            task = null;
        }

        @Override
        @SuppressWarnings("NullAway") // The result is null only if R allows it.
        public R call() throws X {
            once.run(this);
            if (failure != null) GoroutineBody.<X>rethrow(failure);
            return result;
        }
    }
}
