package dev.treadle.sync;

import dev.treadle.CancelledException;
import dev.treadle.Context;
import dev.treadle.GoroutineFailedException;
import dev.treadle.Task;
import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.sync.WaitQueue;
import dev.treadle.internal.sync.Waiter;
import dev.treadle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Go's {@code sync.WaitGroup}: waits until a count of tasks is back at zero. It can then be used again. */
public final class WaitGroup {
    /** Set while someone waits. The step to zero then takes the queue's lock, so no waiter can slip past it. */
    private static final long AWAITED = 1L << 32;

    /** A server may count its tasks in one group for as long as it runs, so the group cannot keep every failure. */
    private static final int MOST_SUPPRESSED = 16;

    private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", long.class);

    private final WaitQueue waiters = new WaitQueue();
    /** The count, in the low half, and {@link #AWAITED}. */
    private volatile long state;

    // Written under the queue's lock.
    private volatile @Nullable Throwable failure;
    private volatile Throwable @Nullable [] laterFailures;
    private volatile boolean failureDelivered;
    /** How many waits have thrown a failure. */
    private volatile int deliveries;

    /** Creates a group whose count is zero. */
    public WaitGroup() {}

    /**
     * Starts a goroutine, and counts it until it ends. It has the caller's {@link ScopedValue} bindings. What it throws
     * is reported as by {@link dev.treadle.Go#go(Task)}, and {@link #await()} throws the first such failure too.
     */
    public void go(Task<?> task) {
        var member = new Member(Objects.requireNonNull(task, "go of nil func value: the task is null"));
        add(1);
        try {
            var _ = member.startAwaited(Schedulers.current());
        } catch (Throwable notStarted) {
            change(-1);
            throw notStarted;
        }
    }

    /**
     * Changes the count.
     *
     * @throws IllegalStateException if it would fall below 0 or exceed {@link Integer#MAX_VALUE}; it then stays as it was
     */
    public void add(int delta) {
        Preemption.checkpoint();
        if (failureDelivered && delta > 0) forgetFailure();
        change(delta);
    }

    /** Takes one off the count, as {@code add(-1)} does. */
    public void done() {
        add(-1);
    }

    /**
     * Waits until the count is zero.
     *
     * @throws GoroutineFailedException if a task of {@link #go} threw; up to 16 later failures are suppressed in it
     * @throws CancelledException if the caller is interrupted first
     * @throws IllegalStateException if the count has risen again before this call could return
     */
    public void await() {
        if (!await(Clock.NEVER, null)) throw WaitErrors.interrupted(WaitReason.WAIT_GROUP.label());
    }

    /** Waits as {@link #await()} does, and throws the context's error if that is cancelled first. */
    public void await(Context context) {
        try (CancellationWaiter cancellation = WaitErrors.wakeOnCancel(context)) {
            if (!await(Clock.NEVER, cancellation)) throw WaitErrors.cancelled(context, WaitReason.WAIT_GROUP.label());
        }
    }

    /** Waits as {@link #await()} does, for up to {@code timeout}, and tells whether the count reached zero. */
    public boolean await(Duration timeout) {
        long nanos = Clock.nanos(timeout);
        return await(nanos, null) || (nanos > 0 && WaitErrors.timedOut(WaitReason.WAIT_GROUP.label()));
    }

    private void change(int delta) {
        while (true) {
            long seen = state;
            long count = (long) (int) seen + delta;
            if (count < 0) throw new IllegalStateException("sync: negative WaitGroup counter");
            if (count > Integer.MAX_VALUE) throw new IllegalStateException("sync: WaitGroup counter overflow");
            boolean releases = count == 0 && seen >= AWAITED;
            if (releases ? release(seen) : compareAndSet(seen, seen + delta)) return;
        }
    }

    private boolean release(long seen) {
        Waiter<Void> all;
        waiters.lock();
        try {
            if (!compareAndSet(seen, 0L)) return false;
            all = waiters.removeAll();
        } finally {
            waiters.unlock();
        }
        WaitQueue.wakeAll(all);
        return true;
    }

    private boolean await(long nanos, @Nullable CancellationWaiter cancellation) {
        Preemption.checkpoint();
        if (state != 0 && (nanos == 0 || !awaitZero(nanos, cancellation))) return false;
        Throwable first = failure;
        if (first == null) return true;
        throw deliver(first);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
    private GoroutineFailedException deliver(Throwable first) {
        var failed = new GoroutineFailedException(first);
        Throwable[] later = laterFailures;
        for (int i = 0; later != null && i < later.length; i++) failed.addSuppressed(later[i]);
        waiters.lock();
        try {
            failureDelivered = true;
            deliveries++;
        } finally {
            waiters.unlock();
        }
        return failed;
    }

    /** Returns the number of deliveries before this failure. */
    private int keep(Throwable thrown) {
        waiters.lock();
        try {
            Throwable[] later = laterFailures;
            int count = later == null ? 0 : later.length;
            if (failure == null) {
                failure = thrown;
            } else if (count < MOST_SUPPRESSED) {
                var more = new Throwable[count + 1];
                for (int i = 0; later != null && i < count; i++) more[i] = later[i];
                more[count] = thrown;
                laterFailures = more;
            }
            return deliveries;
        } catch (OutOfMemoryError e) {
            return deliveries; // It has been reported, and the count must still fall.
        } finally {
            waiters.unlock();
        }
    }

    private boolean awaitZero(long nanos, @Nullable CancellationWaiter cancellation) {
        Waiter<Void> self = Waiter.ofCaller();
        if (!enqueue(self)) return true;
        if (!WaitQueue.await(self, this, WaitReason.WAIT_GROUP, Clock.after(nanos), cancellation)
                && waiters.withdraw(self)) {
            return false;
        }
        if (state != 0) throw new IllegalStateException("sync: WaitGroup is reused before previous Wait has returned");
        return true;
    }

    private boolean enqueue(Waiter<Void> self) {
        waiters.lock();
        try {
            long seen = state;
            while (seen != 0 && !compareAndSet(seen, seen | AWAITED)) seen = state;
            if (seen != 0) waiters.addLast(self);
            return seen != 0;
        } finally {
            waiters.unlock();
        }
    }

    /** Linking a call site needs memory, and must not fail under the queue's lock. So all callers share this one. */
    private boolean compareAndSet(long expected, long next) {
        return STATE.compareAndSet(this, expected, next);
    }

    /** Clears the last round's failure when the group is reused, but only if an {@code await} has thrown it. */
    private void forgetFailure() {
        waiters.lock();
        try {
            if (failureDelivered && state == 0) {
                failure = null;
                laterFailures = null;
                failureDelivered = false;
            }
        } finally {
            waiters.unlock();
        }
    }

    private final class Member extends GoroutineBody {
        private @Nullable Task<?> task;
        private int deliveriesBefore = Integer.MAX_VALUE;

        Member(Task<?> task) {
            this.task = task;
        }

        @Override
        protected Class<?> taskType() {
            Task<?> running = task;
            return running == null ? getClass() : running.getClass();
        }

        @Override
        protected void work() throws Exception {
            Objects.requireNonNull(task).run();
        }

        @Override
        protected void ended(@Nullable Throwable thrown) {
            task = null; // A mutex remembers its last locker, which must not keep what the task captured.
            ScopedValues.drop();
            if (thrown != null) deliveriesBefore = keep(thrown);
            change(-1);
        }

        @Override
        protected BooleanSupplier delivery() {
            return () -> deliveries > deliveriesBefore;
        }
    }
}
