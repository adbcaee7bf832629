package dev.treadle.internal.sync;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/** One queue of {@link Waiter}s with its own spin lock. Remove a waiter under the lock, and wake it after unlocking. */
public final class WaitQueue extends SpinLock {
    @GuardedBy("this")
    private @Nullable Waiter<Void> first;

    static {
        // Initialize the classes that a wait needs now, since there may be no memory for that later.
        var _ = Waiter.ofCaller();
        var _ = CancellationWaiter.isCancelled(null);
    }

    public WaitQueue() {
        Parking.prepare();
    }

    @GuardedBy("this")
    public @Nullable Waiter<Void> first() {
        return first;
    }

    @GuardedBy("this")
    public void addLast(Waiter<Void> waiter) {
        waiter.reset();
        first = waiter.appendTo(first);
    }

    @GuardedBy("this")
    void addFirst(Waiter<Void> waiter) {
        addLast(waiter);
        first = waiter; // The list is circular.
    }

    /** Returns false if the waiter is no longer queued. */
    @GuardedBy("this")
    public boolean remove(Waiter<Void> waiter) {
        if (!waiter.isQueued()) return false;
        first = waiter.removeFrom(first);
        return true;
    }

    /** Removes every waiter, and returns the first of them for {@link #wakeAll}. */
    @GuardedBy("this")
    public @Nullable Waiter<Void> removeAll() {
        Waiter<Void> all = first;
        if (all != null) all.dequeueChain();
        first = null;
        return all;
    }

    /** Takes the lock and removes a waiter that gives up. Returns false if a waker has removed it first. */
    public boolean withdraw(Waiter<Void> waiter) {
        lock();
        try {
            return remove(waiter);
        } finally {
            unlock();
        }
    }

    public static void wakeAll(@Nullable Waiter<Void> all) {
        if (all != null) all.wakeChain();
    }

    /** Returns false if an interrupt, the deadline or the cancellation comes first. The caller must then withdraw. */
    public static boolean await(
            Waiter<Void> self,
            Object blocker,
            WaitReason reason,
            long deadline,
            @Nullable CancellationWaiter cancellation) {
        while (self.outcome() == Waiter.WAITING) {
            if (CancellationWaiter.isCancelled(cancellation) || !Parking.park(blocker, reason, deadline)) return false;
        }
        return true;
    }

    /** Waits until it is woken, as a waiter must once a waker has removed it. An interrupt stays set. */
    public static void awaitUninterruptibly(Waiter<Void> self, Object blocker, WaitReason reason) {
        boolean interrupted = false;
        while (!await(self, blocker, reason, Clock.NEVER, null)) interrupted |= Thread.interrupted();
        if (interrupted) Thread.currentThread().interrupt();
    }
}
