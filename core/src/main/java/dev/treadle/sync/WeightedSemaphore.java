package dev.treadle.sync;

import dev.treadle.CancelledException;
import dev.treadle.Context;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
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

    // Guarded by the queue's lock.
    private long held;

    private static final class Request extends WaitQueue.Node {
        final long weight;

        Request(long weight) {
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
        if (!tryAcquire(weight) && !await(weight, Clock.NEVER, null)) throw Endings.interrupted(WaitReason.SEMAPHORE);
    }

    /** Waits as {@link #acquire(long)} does, and throws the context's error if that is cancelled first. */
    public void acquire(Context context, long weight) {
        try (CancellationWaiter alarm = Endings.alarm(context)) {
            if (tryAcquire(weight) || await(weight, Clock.NEVER, alarm)) return;
        }
        throw Endings.cancelled(context, WaitReason.SEMAPHORE);
    }

    /** Takes {@code weight} if that needs no wait and overtakes nobody, and tells whether it did. */
    public boolean tryAcquire(long weight) {
        check(weight);
        Preemption.checkpoint();
        waiters.lock();
        boolean taken = take(weight);
        waiters.unlock();
        return taken;
    }

    /** Waits as {@link #acquire(long)} does, for up to {@code timeout}, and tells whether it holds the weight. */
    public boolean tryAcquire(long weight, Duration timeout) {
        long nanos = Clock.nanos(timeout);
        if (tryAcquire(weight)) return true;
        return nanos > 0 && (await(weight, Clock.after(nanos), null) || Endings.timedOut(WaitReason.SEMAPHORE));
    }

    /**
     * Gives {@code weight} back.
     *
     * @throws IllegalStateException if less is held, which then stays as it was
     */
    public void release(long weight) {
        if (weight < 0) check(weight);
        StackGuard.toFinish();
        waiters.lock();
        boolean valid = weight <= held;
        if (valid) held -= weight;
        admitAndUnlock();
        if (!valid) throw new IllegalStateException("semaphore: released more than held");
    }

    private void check(long weight) {
        if (weight >= 0 && weight <= size) return;
        throw new IllegalArgumentException("semaphore: the weight must be from 0 to " + size + ", but is " + weight);
    }

    private boolean take(long weight) {
        boolean fits = waiters.first() == null && weight <= size - held;
        if (fits) held += weight;
        return fits;
    }

    private boolean await(long weight, long deadline, @Nullable CancellationWaiter alarm) {
        var self = new Request(weight);
        waiters.lock();
        boolean taken = take(weight);
        if (!taken) waiters.addLast(self);
        waiters.unlock();
        if (taken || WaitQueue.await(self, this, WaitReason.SEMAPHORE, deadline, alarm)) return true;
        waiters.lock();
        boolean withdrawn = waiters.remove(self);
        admitAndUnlock(); // It may have held others back.
        return !withdrawn;
    }

    /** Grants what fits, in order. Each is woken outside the lock. */
    private void admitAndUnlock() {
        while (waiters.first() instanceof Request head && head.weight <= size - held) {
            held += head.weight;
            waiters.remove(head);
            waiters.unlock();
            head.wake();
            waiters.lock();
        }
        waiters.unlock();
    }
}
