package dev.treadle;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.config.SchedulerOptions;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.MaxProcs;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.Clock;
import java.lang.Thread.UncaughtExceptionHandler;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler with Ps, threads and timers of its own. Whatever its goroutines start, through {@link Go} or as virtual
 * threads, runs here too.
 *
 * {@snippet :
 * try (var scheduler = Scheduler.builder().maxProcs(2).build()) {
 *     scheduler.go(() -> work());
 * }
 * }
 */
public final class Scheduler implements AutoCloseable {
    /** How goroutines that use up their time slices are treated. */
    public enum Policy {
        /** Short work goes first, and long work finishes in order. When both want the Ps, each gets about half. */
        RESPONSIVE,
        /** They take turns with all others, as in Go. */
        GO
    }

    private final SchedulerCore core;
    private final ExecutorService executor;

    private Scheduler(SchedulerCore core) {
        this.core = core;
        this.executor = new SchedulerExecutor(core);
    }

    /** Returns a builder. What it is not told comes from the {@code treadle.*} settings. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Starts a goroutine, as {@link Go#go(Task)} does.
     *
     * @throws RejectedExecutionException after a shutdown, unless the caller is one of this scheduler's goroutines
     */
    public Goroutine go(Task<?> task) {
        return GoroutineHandle.start(core, null, task);
    }

    /** Starts a goroutine with a name. */
    public Goroutine go(String name, Task<?> task) {
        return GoroutineHandle.start(core, Objects.requireNonNull(name, "the name is null"), task);
    }

    /** Runs a task as a goroutine and waits for its result, as {@link Go#run(Computation)} does. */
    public <R extends @Nullable Object, X extends Exception> R run(Computation<R, X> task) throws X {
        return new AwaitedGoroutine<>(task).runOn(core);
    }

    /** Runs a task with no result as a goroutine, and waits for it. */
    public <X extends Exception> void run(Task<X> task) throws X {
        var _ = run(Go.withoutResult(task));
    }

    /** Is {@link #run(Task)} for Kotlin. */
    public void run(AnyTask task) throws Exception {
        run(Go.typed(task));
    }

    /** Is {@link #run(Computation)} for Kotlin. */
    public <R extends @Nullable Object> R call(Computation<R, ?> task) throws Exception {
        return run(task);
    }

    /** Returns this scheduler as an executor with a goroutine for each task. Shutting one down shuts down the other. */
    public ExecutorService executor() {
        return executor;
    }

    /** Returns a factory of virtual threads that become goroutines of this scheduler when they are started. */
    public ThreadFactory threadFactory() {
        return body -> core.newThread(Objects.requireNonNull(body, "the task is null"));
    }

    /** Returns the scheduler's statistics, also once it has ended. */
    public SchedulerStats stats() {
        return SchedulerSnapshot.of(core);
    }

    /** Changes the number of Ps, as {@link Go#setMaxProcs} does. */
    public int setMaxProcs(int count) {
        return MaxProcs.of(core).set(count);
    }

    /**
     * Refuses new work from outside, and returns at once. The scheduler's own goroutines may still start more, and it ends
     * with the last of them. Timers that have not fired by then never do.
     */
    public void shutdown() {
        core.shutdown();
    }

    /** Shuts down, and interrupts each goroutine once, those that start later too. No task is dropped. */
    public void shutdownNow() {
        core.shutdownNow();
    }

    /**
     * Waits for up to {@code timeout}, and tells whether the scheduler has ended, with all of its threads.
     *
     * @throws CancelledException if the caller is interrupted first
     */
    public boolean awaitTermination(Duration timeout) {
        long nanos = Clock.nanos(timeout);
        if (Parking.join(core.monitor().thread(), nanos)) return true;
        WaitErrors.throwIfInterrupted("Scheduler.awaitTermination", nanos);
        return false;
    }

    /**
     * Shuts down and waits for the end. An interrupt turns this into {@link #shutdownNow}, and stays set.
     *
     * @throws IllegalStateException in one of this scheduler's goroutines, which would wait for itself
     */
    @Override
    public void close() {
        executor.close();
    }

    @Override
    public String toString() {
        return "Scheduler " + core.name();
    }

    /** Collects a scheduler's options. Each setter refuses a bad value at once. */
    public static final class Builder {
        private static final AtomicInteger LAST_NUMBER = new AtomicInteger();

        private @Nullable String name;
        private OptionalInt maxProcs = OptionalInt.empty();
        private OptionalInt maxThreads = OptionalInt.empty();
        private OptionalInt maxDetached = OptionalInt.empty();
        private @Nullable Policy policy;
        private @Nullable UncaughtExceptionHandler handler;
        private @Nullable UnaryOperator<Runnable> decorator;

        private Builder() {}

        /** Sets what the names of its threads begin with. */
        public Builder name(String name) {
            this.name = Objects.requireNonNull(name, "the name is null");
            return this;
        }

        /** Sets the number of Ps, from 1 to 1,024. */
        public Builder maxProcs(int count) {
            maxProcs = OptionalInt.of(MaxProcs.check(count));
            return this;
        }

        /** Limits its OS threads, the monitor included, to 2 or more. At the limit, work waits for a thread. */
        public Builder maxThreads(int count) {
            maxThreads = atLeast(2, count, "maxThreads");
            return this;
        }

        /** Limits the goroutines that compute without a P because they cannot be suspended, to 0 or more. */
        public Builder maxDetached(int count) {
            maxDetached = atLeast(0, count, "maxDetached");
            return this;
        }

        /** Sets how goroutines that use up their slices are treated. */
        public Builder policy(Policy policy) {
            this.policy = Objects.requireNonNull(policy, "the policy is null");
            return this;
        }

        /** Sets what is called, in a goroutine that has no handler of its own, with an exception that ends it. */
        public Builder uncaughtExceptionHandler(UncaughtExceptionHandler handler) {
            this.handler = Objects.requireNonNull(handler, "the handler is null");
            return this;
        }

        /**
         * Wraps each task that is started through Treadle's API, the executor or the thread factory. The decorator runs in
         * the starting thread and its result in the goroutine, so it can carry a logging or tracing context across. If it
         * throws, so does the call that was to start the goroutine.
         */
        public Builder taskDecorator(UnaryOperator<Runnable> decorator) {
            this.decorator = Objects.requireNonNull(decorator, "the decorator is null");
            return this;
        }

        /**
         * Starts a scheduler.
         *
         * @throws IllegalArgumentException if a {@code treadle.*} setting is bad
         */
        public Scheduler build() {
            Settings settings = Settings.read();
            return new Scheduler(Schedulers.start(new SchedulerOptions(
                    settings,
                    name != null ? name : "treadle-" + LAST_NUMBER.incrementAndGet(),
                    maxProcs,
                    maxThreads.orElse(settings.maxThreads()),
                    maxDetached.isPresent() ? maxDetached : settings.maxDetached(),
                    policy != null ? policy == Policy.RESPONSIVE : settings.responsive(),
                    handler,
                    decorator)));
        }

        private static OptionalInt atLeast(int least, int count, String option) {
            if (count >= least) return OptionalInt.of(count);
            throw new IllegalArgumentException(option + " must be at least " + least + ", but is " + count);
        }
    }
}
