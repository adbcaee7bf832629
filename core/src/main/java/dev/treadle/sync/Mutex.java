package dev.treadle.sync;

import dev.treadle.CancelledException;
import dev.treadle.Context;
import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sync.MutexCore;
import dev.treadle.internal.timer.Clock;
import java.util.Objects;
import java.util.concurrent.locks.Lock;

/**
 * Go's {@code sync.Mutex}. It is not reentrant, and any thread may unlock it. Newcomers may overtake waiters, until one
 * has waited for a millisecond.
 */
public final class Mutex extends OwnerlessLock implements Lock {
    private final MutexCore core = new MutexCore(WaitReason.MUTEX);

    /** Creates one that is unlocked. */
    public Mutex() {}

    /**
     * Locks it, and throws the context's error if it must wait and the context is cancelled first. A call that throws does
     * not hold the lock.
     *
     * @throws CancelledException also if the caller is interrupted first
     */
    public void lock(Context context) {
        Objects.requireNonNull(context, "the context is null");
        if (tryLock()) return;
        try (CancellationWaiter cancellation = WaitErrors.wakeOnCancel(context)) {
            if (!core.contend(true, Clock.NEVER, cancellation)) {
                throw WaitErrors.cancelled(context, WaitReason.MUTEX.label());
            }
        }
    }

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
