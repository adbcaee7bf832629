package dev.treadle.internal.sysmon;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.policy.Policy;
import dev.treadle.internal.sched.GroupScheduler;
import dev.treadle.internal.sched.Routine;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a job that holds a lock from making its waiters sit through the whole line of jobs. The holder may be
 * preempted long after a waiter has parked, so waiters are remembered, and sysmon looks at them until they go on.
 */
final class LockHolders {
    private static final int WAITERS_PER_REVIEW = 256;
    /** Each allocation that fails costs the program a full collection. */
    private static final long FULL_HEAP_PAUSE_NANOS = 5_000_000_000L;

    private final LockedPolicy policy;
    private final GroupScheduler groups;
    private final SpinLock lock = new SpinLock();

    @GuardedBy("lock")
    private final Queue<Routine> waiters = new ArrayDeque<>();
    // Sysmon only.
    private long platformDueAt;
    private boolean platformWantsMonitor;

    LockHolders(LockedPolicy policy, GroupScheduler groups) {
        this.policy = policy;
        this.groups = groups;
    }

    /** Called by the M that a G has just left. */
    void noteIfWaiting(Routine routine, int state) {
        if (VirtualThreads.isBlockedOnMonitor(state) || Locks.awaitedOwner(routine.thread()) != null) note(routine);
    }

    private void note(Routine routine) {
        lock.lock();
        try {
            if (!routine.listedAsLockWaiter) routine.listedAsLockWaiter = waiters.add(routine);
        } catch (OutOfMemoryError e) {
            // A deque that failed to grow looks empty, even to clear(). Its waiters are only served later.
            for (Routine dropped = waiters.poll(); dropped != null; dropped = waiters.poll())
                dropped.listedAsLockWaiter = false;
        } finally {
            lock.unlock();
        }
    }

    /** Sysmon only. Tells whether a thread waits for a monitor. */
    boolean review(long now) {
        Routine monitorWaiter = null;
        for (int left = Math.min(count(), WAITERS_PER_REVIEW); left > 0; left--) {
            Routine waiter = poll();
            if (waiter == null) break;
            int state = VirtualThreads.state(waiter.thread());
            boolean blocked = VirtualThreads.isBlockedOnMonitor(state);
            if (blocked) monitorWaiter = waiter;
            if (blocked || (VirtualThreads.isParked(state) && Locks.awaitsLock(waiter.thread()))) {
                favourOwner(waiter.thread());
                note(waiter);
            }
        }
        if (now >= platformDueAt) reviewPlatformThreads(now);
        if (monitorWaiter == null && !platformWantsMonitor) return false;
        Routine owner = policy.favourMonitorOwner();
        if (groups.isOn() && owner != null) groups.favour(owner, monitorWaiter);
        if (groups.isOn() && monitorWaiter != null) groups.nudgeOthers(monitorWaiter);
        return true;
    }

    private void reviewPlatformThreads(long now) {
        platformWantsMonitor = false;
        platformDueAt = now + FULL_HEAP_PAUSE_NANOS; // It stands if the list finds no memory.
        for (Thread thread : Locks.platformThreads()) {
            platformWantsMonitor |= thread.getState() == Thread.State.BLOCKED;
            favourOwner(thread);
        }
        platformDueAt = now + Policy.SLICE_NANOS;
    }

    /** Sysmon only, when no job is left that could hold a lock. */
    void clear() {
        while (poll() != null) {}
    }

    private int count() {
        lock.lock();
        try {
            return waiters.size();
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Routine poll() {
        lock.lock();
        try {
            Routine waiter = waiters.poll();
            if (waiter != null) waiter.listedAsLockWaiter = false;
            return waiter;
        } finally {
            lock.unlock();
        }
    }

    private static void favourOwner(Thread waiter) {
        Thread owner = Locks.awaitedOwner(waiter);
        Routine holder = owner == null ? null : Routine.of(owner);
        if (holder == null) return;
        Sysmon holders = Sysmon.of(holder.scheduler());
        if (holders.view.groups().isOn()) holders.view.groups().favour(holder, Routine.of(waiter));
        else if (holder.job() != null) holders.policy.favour(holder);
    }
}
