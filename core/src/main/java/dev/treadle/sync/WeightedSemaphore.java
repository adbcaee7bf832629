package dev.treadle.sync;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.CancelledException;
import dev.treadle.Context;
import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sync.WaitQueue;
import dev.treadle.internal.sync.Waiter;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Go's {@code semaphore.Weighted}: bounds the total weight of what runs at once. It is fair, so a heavy request at the head
 * of the queue holds back lighter ones behind it. Any thread may release.
 *
 * <p>Each call throws {@link IllegalArgumentException} for a weight that is negative or above the size.
 */
public final class WeightedSemaphore {
    private final long size;
    private final WaitQueue waiters = new WaitQueue();

    @GuardedBy("waiters")
    private long held;

    private static final class Request extends Waiter<Void> {
        final long weight;

        Request(long weight) {
            super(Thread.currentThread());
            this.weight = weight;
        }
    }

    /** Creates one of which nothing is held. */
    public WeightedSemaphore(long size) {
        if (size < 0) throw new IllegalArgumentException("semaphore: the size must not be negative, but is " + size);
        this.size = size;
    }

    /**
     * Waits until it holds {@code weight}.
     *
     * @throws CancelledException if the caller is interrupted first
     */
    public void acquire(long weight) {
        if (!tryAcquire(weight) && !await(weight, Clock.NEVER, null))
            throw WaitErrors.interrupted(WaitReason.SEMAPHORE.label());
    }

    /** Waits as {@link #acquire(long)} does, and throws the context's error if that is cancelled first. */
    public void acquire(Context context, long weight) {
        try (CancellationWaiter cancellation = WaitErrors.wakeOnCancel(context)) {
            if (tryAcquire(weight) || await(weight, Clock.NEVER, cancellation)) return;
        }
        throw WaitErrors.cancelled(context, WaitReason.SEMAPHORE.label());
    }

    /** Takes {@code weight} if that needs no wait and overtakes nobody, and tells whether it did. */
    public boolean tryAcquire(long weight) {
        check(weight);
        Preemption.checkpoint();
        waiters.lock();
        try {
            return take(weight);
        } finally {
            waiters.unlock();
        }
    }

    /** Waits as {@link #acquire(long)} does, for up to {@code timeout}, and tells whether it holds the weight. */
    public boolean tryAcquire(long weight, Duration timeout) {
        long nanos = Clock.nanos(timeout);
        if (tryAcquire(weight)) return true;
        return nanos > 0
                && (await(weight, Clock.after(nanos), null) || WaitErrors.timedOut(WaitReason.SEMAPHORE.label()));
    }

    /**
     * Gives {@code weight} back.
     *
     * @throws IllegalStateException if less is held, which then stays as it was
     */
    public void release(long weight) {
        if (weight < 0) check(weight);
        StackGuard.toFinish();
        boolean valid;
        Request granted;
        waiters.lock();
        try {
            valid = weight <= held;
            if (valid) held -= weight;
            granted = grantFirst();
        } finally {
            waiters.unlock();
        }
        wakeAndGrantMore(granted);
        if (!valid) throw new IllegalStateException("semaphore: released more than held");
    }

    private void check(long weight) {
        if (weight >= 0 && weight <= size) return;
        throw new IllegalArgumentException("semaphore: the weight must be from 0 to " + size + ", but is " + weight);
    }

    @GuardedBy("waiters")
    private boolean take(long weight) {
        boolean fits = waiters.first() == null && weight <= size - held;
        if (fits) held += weight;
        return fits;
    }

    private boolean await(long weight, long deadline, @Nullable CancellationWaiter cancellation) {
        var self = new Request(weight);
        waiters.lock();
        try {
            if (take(weight)) return true;
            waiters.addLast(self);
        } finally {
            waiters.unlock();
        }
        if (WaitQueue.await(self, this, WaitReason.SEMAPHORE, deadline, cancellation)) return true;
        boolean withdrawn;
        Request granted;
        waiters.lock();
        try {
            withdrawn = waiters.remove(self);
            granted = grantFirst(); // This request may have held lighter ones back.
        } finally {
            waiters.unlock();
        }
        wakeAndGrantMore(granted);
        return !withdrawn;
    }

    /** Dequeues the first request and counts its weight as held, if that fits. */
    @GuardedBy("waiters")
    private @Nullable Request grantFirst() {
        if (!(waiters.first() instanceof Request head) || head.weight > size - held) return null;
        held += head.weight;
        waiters.remove(head);
        return head;
    }

    /** Wakes a granted request, and then each further one that fits, all outside the lock. */
    private void wakeAndGrantMore(@Nullable Request granted) {
        while (granted != null) {
            granted.wake(Waiter.DONE);
            waiters.lock();
            try {
                granted = grantFirst();
            } finally {
                waiters.unlock();
            }
        }
    }
}
