package dev.treadle;

import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A goroutine's body and its handle in one object, since a million of them may be parked. */
final class GoroutineHandle extends GoroutineBody implements Goroutine {
    private @Nullable Task<?> task;
    private @Nullable Routine routine;
    // Read once the thread has ended.
    private @Nullable Throwable failure;

    private GoroutineHandle(Task<?> task) {
        this.task = Objects.requireNonNull(task, "go of nil func value: the task is null");
    }

    /** Returns the body of a goroutine that nobody gets a handle to. */
    static GoroutineBody of(Task<?> task) {
        return new GoroutineHandle(task);
    }

    static Goroutine start(SchedulerCore scheduler, @Nullable String name, Task<?> task) {
        var handle = new GoroutineHandle(task);
        handle.routine = handle.start(scheduler, name);
        return handle;
    }

    @Override
    protected Class<?> taskType() {
        Task<?> running = task;
        return running == null || failure != null ? getClass() : running.getClass();
    }

    @Override
    protected void work() throws Exception {
        Objects.requireNonNull(task).run();
    }

    @Override
    protected void ended(@Nullable Throwable thrown) {
        task = null; // A kept handle must not keep what the task captured.
        failure = thrown;
    }

    @Override
    public long id() {
        return Objects.requireNonNull(routine).id();
    }

    @Override
    public Thread thread() {
        return Objects.requireNonNull(routine).thread();
    }

    @Override
    public void join() {
        var _ = join(Clock.NEVER);
    }

    @Override
    public boolean join(Duration timeout) {
        return join(Clock.nanos(timeout));
    }

    private boolean join(long nanos) {
        Preemption.checkpoint();
        if (!Parking.join(thread(), nanos)) {
            WaitErrors.throwIfInterrupted("Goroutine.join", nanos);
            return false;
        }
        if (failure == null) return true;
        task = new Delivered();
        throw new GoroutineFailedException(failure);
    }

    @Override
    protected BooleanSupplier delivery() {
        return () -> task instanceof Delivered;
    }

    @Override
    public String toString() {
        return "goroutine " + id();
    }

    /** Takes the task's place once a join has thrown the failure. A field for that would add 8 bytes to each goroutine. */
    private static final class Delivered implements Task<RuntimeException> {
        @Override
        public void run() {}
    }
}
