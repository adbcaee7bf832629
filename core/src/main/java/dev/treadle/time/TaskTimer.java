package dev.treadle.time;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.treadle.Task;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.Timer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The timer of {@link ChannelTimer#afterFunc}. Each time that it fires, its task runs in a new goroutine. */
public final class TaskTimer {
    private final SchedulerCore scheduler = Schedulers.current();
    private final Firing firing;
    private final AtomicReference<@Nullable Timer> armed = new AtomicReference<>();

    TaskTimer(Task<?> task) {
        this.firing = new Firing(Objects.requireNonNull(task, "go of nil func value: the task is null"));
    }

    /** Tells whether this call kept it from firing. It does not wait for a task that has started. */
    @CanIgnoreReturnValue
    public boolean stop() {
        Preemption.checkpoint();
        Timer previous = armed.getAndSet(null);
        return previous != null && previous.cancel();
    }

    /** Does what {@link #stop} does, and starts it again. */
    @CanIgnoreReturnValue
    public boolean reset(Duration delay) {
        long nanos = Clock.nanos(delay);
        var timer = new Timer(Clock.after(nanos), firing.defer(scheduler));
        Timer previous = armed.getAndSet(timer); // Before it can fire, since its task may reset it.
        try {
            scheduler.addTimer(timer);
        } catch (OutOfMemoryError e) {
            // Keep the old timer, unless another call has replaced the new one meanwhile.
            if (!armed.compareAndSet(timer, previous) && previous != null) previous.cancel();
            timer.cancel();
            throw e;
        }
        return previous != null && previous.cancel();
    }

    private static final class Firing extends GoroutineBody {
        private final Task<?> task;

        Firing(Task<?> task) {
            this.task = task;
        }

        @Override
        protected Class<?> taskType() {
            return task.getClass();
        }

        @Override
        protected void work() throws Exception {
            task.run();
        }

        @Override
        protected void ended(@Nullable Throwable failure) {}
    }
}
