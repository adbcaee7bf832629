package dev.treadle.internal.sync;

import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import org.jspecify.annotations.Nullable;

/**
 * The protocol of Go's mutex (rules X1 to X4 in docs/rules.md).
 *
 * <p>Normally a woken waiter competes with newcomers, which is fast and unfair. One that has lost for a millisecond sets
 * {@link #STARVING}, and the lock then passes from holder to waiter without ever being free.
 *
 * <p>The danger is an unlock that misses a thread about to park. So a waiter sets {@link #QUEUED} only together with
 * seeing {@link #LOCKED}, and under the queue's lock, which an unlock that sees the bit must take too.
 *
 * <p>The superclass records the last locker where the scheduler and thread dumps look for a lock's owner.
 */
@SuppressWarnings("serial") // Never serialized.
public final class MutexCore extends AbstractOwnableSynchronizer {
    private static final int LOCKED = 1;
    private static final int QUEUED = 2;
    /** A contender is running, so an unlock need wake nobody. */
    private static final int AWAKE = 4;

    private static final int STARVING = 8;

    // The same values as in Go.
    private static final int SPIN_ROUNDS = 4;
    private static final int PAUSES_PER_ROUND = 30;
    private static final long STARVATION_NANOS = 1_000_000;

    private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", int.class);

    private final WaitQueue waiters = new WaitQueue();
    private final WaitReason reason;
    private volatile int state;

    private static final class Contender extends Waiter<Void> {
        final long since = Clock.now();

        Contender() {
            super(Thread.currentThread());
        }

        boolean isStarved() {
            return Clock.now() - since > STARVATION_NANOS;
        }
    }

    public MutexCore(WaitReason reason) {
        this.reason = reason;
    }

    public boolean tryLock() {
        for (int seen = state; (seen & LOCKED) == 0; seen = state) {
            if (compareAndSet(seen, seen | LOCKED)) return recordLocker();
        }
        return false;
    }

    /** Returns false if the deadline passed, or if {@code interruptible} and an interrupt came, which stays set. */
    public boolean contend(boolean interruptible, long deadline) {
        return contend(interruptible, deadline, null);
    }

    /** A cancellation ends the wait as an interrupt does. */
    public boolean contend(boolean interruptible, long deadline, @Nullable CancellationWaiter cancellation) {
        Contender self = null;
        boolean woken = false;
        int awake = 0; // AWAKE while this thread is the one that must clear that bit.
        int spins = 0;
        while (true) {
            int seen = state;
            if ((seen & LOCKED) == 0) {
                if (compareAndSet(seen, (seen | LOCKED) & ~awake)) return recordLocker();
            } else if (self == null) {
                self = new Contender(); // Allocate before setting any bit, in case memory runs out.
            } else if ((seen & STARVING) == 0 && spins < SPIN_ROUNDS && Parking.isSpinningWorthwhile()) {
                if (seen == (LOCKED | QUEUED) && compareAndSet(seen, seen | AWAKE)) awake = AWAKE;
                for (int i = 0; i < PAUSES_PER_ROUND; i++) Thread.onSpinWait();
                spins++;
            } else if (enqueue(self, seen & ~awake, seen, woken)) {
                if (!await(self, interruptible, deadline, cancellation)) return false;
                if (self.outcome() == Waiter.HANDED_OVER) return recordLocker();
                woken = true;
                awake = AWAKE;
                spins = 0;
            }
        }
    }

    public void unlock() {
        release(true);
    }

    /** Unlocks without a {@link StackGuard} check, for a caller that has made one and must not fail any more. */
    void unlockUnguarded() {
        release(false);
    }

    private void release(boolean checksStack) {
        while (true) {
            int seen = state;
            if ((seen & LOCKED) == 0) throw new IllegalMonitorStateException("sync: unlock of unlocked mutex");
            boolean wakes = (seen & STARVING) != 0 || (seen & (QUEUED | AWAKE)) == QUEUED;
            if (wakes && checksStack) StackGuard.toFinish();
            if (wakes ? unlockAndWake(seen) : compareAndSet(seen, seen & ~LOCKED)) return;
        }
    }

    public void forgetLocker() {
        setExclusiveOwnerThread(null);
    }

    public boolean isLocked() {
        return (state & LOCKED) != 0;
    }

    private boolean recordLocker() {
        Thread current = Thread.currentThread();
        if (!current.equals(getExclusiveOwnerThread())) setExclusiveOwnerThread(current);
        return true;
    }

    private boolean enqueue(Contender self, int kept, int seen, boolean again) {
        int next = kept | QUEUED | (again && self.isStarved() ? STARVING : 0);
        waiters.lock();
        try {
            if (!compareAndSet(seen, next)) return false;
            if (again) waiters.addFirst(self);
            else waiters.addLast(self);
            return true;
        } finally {
            waiters.unlock();
        }
    }

    private boolean await(
            Contender self, boolean interruptible, long deadline, @Nullable CancellationWaiter cancellation) {
        if (interruptible && !WaitQueue.await(self, this, reason, deadline, cancellation) && withdraw(self)) {
            return false;
        }
        WaitQueue.awaitUninterruptibly(self, this, reason);
        return true;
    }

    private boolean withdraw(Contender self) {
        waiters.lock();
        try {
            if (!waiters.remove(self)) return false;
            if (waiters.first() == null) {
                int seen = state;
                while (!compareAndSet(seen, seen & ~(QUEUED | STARVING))) seen = state;
            }
            return true;
        } finally {
            waiters.unlock();
        }
    }

    /** Returns false if the state has changed. */
    private boolean unlockAndWake(int seen) {
        boolean handsOver = (seen & STARVING) != 0;
        Contender head;
        waiters.lock();
        try {
            head = (Contender) waiters.first();
            if (head == null) return false;
            int next = handsOver ? seen : (seen & ~LOCKED) | AWAKE;
            if (head.isAlone()) next &= ~(QUEUED | STARVING);
            else if (handsOver && !head.isStarved()) next &= ~STARVING;
            if (!compareAndSet(seen, next)) return false;
            waiters.remove(head);
        } finally {
            waiters.unlock();
        }
        head.wake(handsOver ? Waiter.HANDED_OVER : Waiter.DONE);
        if (handsOver) Preemption.yieldLocally();
        return true;
    }

    /** Linking a call site needs memory, and must not fail under the queue's lock. So all callers share this one. */
    private boolean compareAndSet(int expected, int next) {
        return STATE.compareAndSet(this, expected, next);
    }
}
