package dev.treadle.sync;

import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.timer.Clock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** Implements {@link Lock} from two operations: one that never waits, and one that does. */
abstract class OwnerlessLock implements Lock {
    abstract boolean tryAtOnce();

    /** Returns false if the deadline passed, or if {@code interruptible} and an interrupt came, which stays set. */
    abstract boolean contend(boolean interruptible, long deadline);

    @Override
    public void lock() {
        Preemption.checkpoint();
        if (!tryAtOnce()) contend(false, Clock.NEVER);
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        var _ = tryLock(Clock.NEVER, TimeUnit.NANOSECONDS);
    }

    @Override
    public boolean tryLock() {
        Preemption.checkpoint();
        return tryAtOnce();
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        long nanos = unit.toNanos(time);
        if (Thread.interrupted()) throw new InterruptedException();
        if (tryLock() || (nanos > 0 && contend(true, Clock.after(nanos)))) return true;
        if (Thread.interrupted()) throw new InterruptedException();
        return false;
    }

    @Override
    public Condition newCondition() {
        return new CondAdapter(new Cond(this));
    }
}
