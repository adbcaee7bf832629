package dev.treadle.sync;

import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sync.MutexCore;
import java.util.concurrent.locks.Lock;

/**
 * Go's {@code sync.Mutex}. It is not reentrant, and any thread may unlock it. Newcomers may overtake waiters, until one
 * has waited for a millisecond.
 */
public final class Mutex extends OwnerlessLock implements Lock {
    private final MutexCore core = new MutexCore(WaitReason.MUTEX);

    /** Creates one that is unlocked. */
    public Mutex() {}

    @Override
    boolean tryAtOnce() {
        return core.tryLock();
    }

    @Override
    boolean contend(boolean interruptible, long deadline) {
        return core.contend(interruptible, deadline);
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

    @Override
    public String toString() {
        return core.isLocked() ? "Mutex[locked]" : "Mutex[unlocked]";
    }
}
