package dev.treadle.sync;

import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.timer.Clock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * Go's {@code sync.Mutex}. It is not reentrant, and any thread may unlock it. Newcomers may overtake waiters, until one
 * has waited for a millisecond.
 */
public final class Mutex implements Lock {
    private final MutexCore core = new MutexCore();

    /** Creates one that is unlocked. */
    public Mutex() {}

    @Override
    public void lock() {
        Preemption.checkpoint();
        if (!core.tryLock()) core.contend(false, Clock.NEVER);
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        var _ = tryLock(Clock.NEVER, TimeUnit.NANOSECONDS);
    }

    @Override
    public boolean tryLock() {
        Preemption.checkpoint();
        return core.tryLock();
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        long nanos = unit.toNanos(time);
        if (Thread.interrupted()) throw new InterruptedException();
        if (tryLock() || (nanos > 0 && core.contend(true, Clock.after(nanos)))) return true;
        if (Thread.interrupted()) throw new InterruptedException();
        return false;
    }

    /**
     * Unlocks it, whoever locked it.
     *
     * @throws IllegalMonitorStateException if it is not locked
     */
    @Override
    public void unlock() {
        core.unlock();
    }

    /** Not supported. */
    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A Mutex has no conditions");
    }

    @Override
    public String toString() {
        return core.isLocked() ? "Mutex[locked]" : "Mutex[unlocked]";
    }
}
