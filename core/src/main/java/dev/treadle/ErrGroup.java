package dev.treadle;

import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.timer.Clock;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Go's {@code errgroup}, structured: no goroutine outlives its group. The first failure, or the parent's cancellation,
 * cancels the group's {@link #context()} and interrupts each of its goroutines once, which ends the JDK's blocking calls too.
 *
 * {@snippet :
 * try (var group = new ErrGroup(context)) {
 *     var user = group.go(() -> findUser(id));
 *     var orders = group.go(() -> findOrders(id));
 *     group.await();
 *     return new Page(user.get(), orders.get());
 * }
 * }
 *
 * <p>Each goroutine has the {@link ScopedValue} bindings of the call that started it.
 */
public final class ErrGroup implements AutoCloseable {
    static final String CLOSED_EARLY = "the group was closed before await(), which cancelled its tasks";

    private final Context.Cancellable context;
    private final GroupMembers members;
    private final GroupFailures failures = new GroupFailures();
    private final AtomicInteger active = new AtomicInteger();

    private volatile @Nullable Semaphore slots;
    /** Whether it has started a goroutine, which obliges its owner to call {@link #await} or {@link #cancel}. */
    private volatile boolean hasStarted;

    private volatile boolean awaitedOrCancelled;

    /**
     * What one goroutine of a group computes.
     *
     * @param <R> the result
     */
    public sealed interface Result<R extends @Nullable Object> {
        /**
         * Returns the result, after waiting for the goroutine if need be.
         *
         * @throws GoroutineFailedException if it threw
         * @throws CancelledException if the caller is interrupted first
         */
        R get();
    }

    /** Opens a group that only its own failures and calls cancel. */
    public ErrGroup() {
        this(Context.background());
    }

    /** Opens a group that is cancelled with {@code parent} too. */
    public ErrGroup(Context parent) {
        context = Objects.requireNonNull(parent, "cannot create context from nil parent")
                .withCancel();
        members = new GroupMembers(ContextNode.of(context));
    }

    /** Returns the context for its tasks, whose cause is the first failure. It is also cancelled when the group ends. */
    public Context context() {
        return ContextNode.of(context).view();
    }

    /**
     * Lets at most this many of its goroutines run at once. A negative number lifts the limit.
     *
     * @throws IllegalStateException while any of them is active
     */
    public void setLimit(int limit) {
        int count = active.get();
        if (count > 0) {
            throw new IllegalStateException(
                    "errgroup: modify limit while " + count + " goroutines in the group are still active");
        }
        slots = limit < 0 ? null : new Semaphore(limit, true);
    }

    /**
     * Starts a goroutine, after waiting until the limit allows it. The group's own goroutines may call this too. In a
     * cancelled group it starts, and is interrupted.
     *
     * @throws CancelledException if the caller is interrupted first
     * @throws IllegalStateException if the group has ended
     */
    public <R extends @Nullable Object> Result<R> go(Computation<R, ?> task) {
        var member = new Member<>(task, slots);
        member.awaitSlot();
        return member.begin();
    }

    /** Starts a goroutine with no result, as {@link #go(Computation)} does. */
    public void go(Task<?> task) {
        var _ = go(Go.withoutResult(task));
    }

    /** Is {@link #go(Computation)} under a name of its own. Kotlin needs that, since it takes any lambda for a task. */
    public <R extends @Nullable Object> Result<R> goForResult(Computation<R, ?> task) {
        return go(task);
    }

    /** Starts a goroutine as {@link #go(Computation)} does, but only if the limit allows it now. */
    public <R extends @Nullable Object> Optional<Result<R>> tryGoForResult(Computation<R, ?> task) {
        var member = new Member<>(task, slots);
        Optional<Result<R>> started = Optional.of(member); // Beforehand, in case memory runs out.
        if (!member.tryTakeSlot()) return Optional.empty();
        var _ = member.begin();
        return started;
    }

    /** Starts a goroutine with no result if the limit allows it now, and tells whether it did. */
    public boolean tryGo(Task<?> task) {
        return tryGoForResult(Go.withoutResult(task)).isPresent();
    }

    /**
     * Waits for all of its goroutines, and ends the group.
     *
     * @throws GoroutineFailedException with the first failure as its cause, and later ones suppressed
     * @throws CancelledException if the caller is interrupted first
     * @throws IllegalStateException in one of the group's goroutines, which would wait for itself
     */
    public void await() {
        awaitedOrCancelled = true;
        if (!members.join()) throw WaitErrors.interrupted("ErrGroup.await");
        context.cancel();
        failures.deliver(true, ContextNode.of(context));
    }

    /** Cancels the group because its work is no longer needed. {@link #close} then ignores what the interrupts cause. */
    public void cancel() {
        awaitedOrCancelled = true;
        context.cancel();
    }

    /**
     * Cancels the group, and waits for its goroutines even if the caller is interrupted.
     *
     * @throws GoroutineFailedException if one failed by itself, and {@link #await} has not said so
     * @throws IllegalStateException if there were goroutines, but neither {@link #await} nor {@link #cancel} was called
     */
    @Override
    public void close() {
        members.checkNotMember();
        boolean forgotten = hasStarted && !awaitedOrCancelled;
        cancel();
        boolean interrupted = false;
        while (!members.join()) interrupted |= Thread.interrupted();
        if (interrupted) Thread.currentThread().interrupt();
        failures.deliver(false, ContextNode.of(context));
        if (forgotten) throw new IllegalStateException(CLOSED_EARLY);
    }

    private final class Member<R extends @Nullable Object> extends GoroutineBody implements Result<R> {
        private @Nullable Computation<R, ?> task;
        private final @Nullable Semaphore limit;
        private volatile @Nullable Thread thread;

        // Read once the thread has ended.
        private @Nullable R result;
        private @Nullable Throwable failure;

        Member(Computation<R, ?> task, @Nullable Semaphore limit) {
            this.task = Objects.requireNonNull(task, "go of nil func value: the task is null");
            this.limit = limit;
        }

        boolean tryTakeSlot() {
            return limit == null || limit.tryAcquire();
        }

        void awaitSlot() {
            try {
                if (limit != null && !limit.tryAcquire()) limit.acquire();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw WaitErrors.interrupted("ErrGroup.go");
            }
        }

        Member<R> begin() {
            active.incrementAndGet();
            try {
                thread = members.start(this, Schedulers.current());
            } catch (Throwable notStarted) {
                leave();
                throw notStarted;
            }
            hasStarted = true;
            return this;
        }

        private void leave() {
            active.decrementAndGet();
            if (limit != null) limit.release();
        }

        @Override
        protected Class<?> taskType() {
            Computation<R, ?> running = task;
            return running == null ? getClass() : running.getClass();
        }

        @Override
        protected void work() throws Exception {
            result = Objects.requireNonNull(task).call();
        }

        @Override
        protected void ended(@Nullable Throwable thrown) {
            task = null; // A mutex remembers its last locker, which must not keep what the task captured.
            try {
                failure = thrown;
                if (thrown != null && failures.add(thrown, context.isCancelled())) context.cancel(thrown);
            } finally {
                ScopedValues.drop();
                leave();
            }
        }

        @Override
        protected boolean reportsFailure() {
            return false;
        }

        @Override
        @SuppressWarnings("NullAway") // The result is null only if R allows it.
        public R get() {
            if (!Parking.join(Objects.requireNonNull(thread), Clock.NEVER)) throw WaitErrors.interrupted("Result.get");
            if (failure != null) throw new GoroutineFailedException(failure);
            return result;
        }
    }
}
