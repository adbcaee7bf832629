package dev.treadle.internal.diag;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import java.util.concurrent.locks.AbstractQueuedLongSynchronizer;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Tells a wait for a lock from other waits, without taking a stack. */
public final class LockWaits {
    private LockWaits() {}

    /** Tells whether a goroutine that has just unmounted waits for a monitor or a lock. */
    public static boolean awaitsLock(Routine routine, int state) {
        WaitReason reason = routine.waitReason();
        if (reason != WaitReason.NONE) {
            return reason == WaitReason.MUTEX
                    || reason == WaitReason.RW_MUTEX_READ
                    || reason == WaitReason.RW_MUTEX_WRITE;
        }
        return VirtualThreads.isBlockedOnMonitor(state) || isLock(LockSupport.getBlocker(routine.thread()));
    }

    /** Goes by the package, since semaphores, latches and conditions extend the same classes as locks. */
    public static boolean isLock(@Nullable Object blocker) {
        return blocker != null
                && blocker.getClass().getName().startsWith("java.util.concurrent.locks.")
                && !(blocker instanceof AbstractQueuedSynchronizer.ConditionObject)
                && !(blocker instanceof AbstractQueuedLongSynchronizer.ConditionObject);
    }
}
