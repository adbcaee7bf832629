package dev.treadle.sync;

import dev.treadle.CancelledException;
import dev.treadle.Context;
import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sync.WaitQueue;
import dev.treadle.internal.sync.Waiter;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Go's {@code sync.Cond}. Waiters are woken in order, and never without a signal. A signal needs no lock, and is not
 * remembered if nobody waits. Every wait holds the lock again when it ends, also when it throws.
 */
public final class Cond {
    private final Lock lock;
    private final WaitQueue waiters = new WaitQueue();

    /** Creates one whose waiters hold {@code lock}, once. */
    public Cond(Lock lock) {
        this.lock = Objects.requireNonNull(lock, "the lock is null");
    }

    /**
     * Unlocks, waits for a signal, and locks again.
     *
     * @throws CancelledException if the caller is interrupted first
     */
    public void await() {
        if (!await(true, Clock.NEVER, null)) throw WaitErrors.interrupted(WaitReason.COND.label());
    }

    /** Waits as {@link #await()} does, for up to {@code timeout}, and tells whether it was signalled. */
    public boolean await(Duration timeout) {
        return await(true, Clock.after(Clock.nanos(timeout)), null) || WaitErrors.timedOut(WaitReason.COND.label());
    }

    /** Waits as {@link #await()} does, and throws the context's error if that is cancelled first. */
    public void await(Context context) {
        try (CancellationWaiter cancellation = WaitErrors.wakeOnCancel(context)) {
            if (!await(true, Clock.NEVER, cancellation)) throw WaitErrors.cancelled(context, WaitReason.COND.label());
        }
    }

    /** Wakes the longest waiter, if there is one. */
    public void signal() {
        Preemption.checkpoint();
        wakeFirst();
    }

    /** Wakes all waiters. */
    public void broadcast() {
        Preemption.checkpoint();
        Waiter<Void> all;
        waiters.lock();
        try {
            all = waiters.removeAll();
        } finally {
            waiters.unlock();
        }
        WaitQueue.wakeAll(all);
    }

    /** Tells whether it was signalled. An interrupt stays set. */
    boolean await(boolean interruptible, long deadline, @Nullable CancellationWaiter cancellation) {
        Preemption.checkpoint();
        Waiter<Void> self = Waiter.ofCaller();
        waiters.lock();
        try {
            waiters.addLast(self); // Before unlocking the caller's lock, so that no later signal is missed.
        } finally {
            waiters.unlock();
        }
        try {
            lock.unlock();
        } catch (RuntimeException notHeld) {
            if (!waiters.withdraw(self)) wakeFirst();
            throw notHeld;
        }
        try {
            if (interruptible
                    && !WaitQueue.await(self, this, WaitReason.COND, deadline, cancellation)
                    && waiters.withdraw(self)) {
                return false;
            }
            WaitQueue.awaitUninterruptibly(self, this, WaitReason.COND);
            return true;
        } finally {
            relock();
        }
    }

    /** Never gives up: the caller counts on having the lock, and may have used up a signal. */
    private void relock() {
        while (true) {
            try {
                lock.lock();
                return;
            } catch (OutOfMemoryError e) {
                Parking.awaitMemory();
            }
        }
    }

    private void wakeFirst() {
        Waiter<Void> first;
        waiters.lock();
        try {
            first = waiters.first();
            if (first != null) waiters.remove(first);
        } finally {
            waiters.unlock();
        }
        if (first != null) first.wake(Waiter.DONE);
    }
}
