package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.timer.Clock;
import java.io.FileDescriptor;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Parks and wakes any kind of thread for Treadle's blocking calls, and records the {@link WaitReason}. */
public final class Parking {
    private static final long MEMORY_RETRY_NANOS = 10_000_000;

    private static volatile boolean prepared;

    private Parking() {}

    /**
     * Called as each channel or lock is made. Loading a class and linking a call site need memory, and a wait or a wake-up
     * comes after its call has had its effect, too late to throw.
     */
    public static void prepare() {
        if (prepared) return;
        JavaBase.open();
        StackGuard.toBegin();
        StackGuard.toFinish();
        var lock = new SpinLock();
        lock.lock();
        try {
            var _ = lock.tryLock();
        } finally {
            lock.unlock();
        }
        CarrierWaits.backOff(0);
        var _ = Clock.now();
        var _ = WaitReason.NONE;
        var _ = Cpus.COUNT;
        var _ = LockSupport.getBlocker(Thread.currentThread());
        var _ = Routine.current();
        prepared = true;
    }

    /** Pauses a call that has had its effect, and lacks the memory to finish. The caller then tries again. */
    public static void awaitMemory() {
        LockSupport.parkNanos(MEMORY_RETRY_NANOS);
    }

    /**
     * Parks the caller once, and records why, for dumps. It may wake for no reason, so call it in a loop.
     *
     * @param deadline in {@link Clock}'s time
     * @return false, without parking, if the caller is interrupted or the deadline has passed
     */
    public static boolean park(Object blocker, WaitReason reason, long deadline) {
        return parkFor(blocker, reason, deadline == Clock.NEVER ? Clock.NEVER : deadline - Clock.now());
    }

    /** As {@link #park}, for a caller that has just read the clock. */
    public static boolean parkFor(Object blocker, WaitReason reason, long nanos) {
        if (nanos <= 0 || Thread.currentThread().isInterrupted()) return false;
        Routine routine = Routine.current();
        if (routine != null) routine.waitReason = reason.code();
        if (nanos == Clock.NEVER) LockSupport.park(blocker);
        else LockSupport.parkNanos(blocker, nanos);
        if (routine != null) routine.waitReason = WaitReason.NONE.code();
        return true;
    }

    /**
     * Wakes a thread that parks in a loop on a condition, which the caller has made true with no more than a release. Null
     * is ignored.
     *
     * <p>A goroutine that is parked already needs no permit, which saves three of the JDK's fences. Any other needs a fence
     * first: unparking a virtual thread that still has a permit only reads, and that read could pass the caller's write.
     */
    public static void wake(@Nullable Thread thread) {
        if (thread == null) return;
        if (thread.isVirtual() && VirtualThreads.tryResume(thread)) {
            resumed(thread);
        } else {
            VarHandle.fullFence();
            LockSupport.unpark(thread);
        }
    }

    /** The test kit puts its hook here, as it does in {@link LockSupport#unpark}. */
    @SuppressWarnings("UnusedVariable")
    private static void resumed(Thread thread) {}

    /** Waits for a thread to end, and tells whether it has. An interrupt ends the wait, and stays set. */
    public static boolean join(Thread thread, long nanos) {
        if (!thread.isAlive()) return true;
        Routine routine = Routine.current();
        if (routine != null) routine.waitReason = WaitReason.JOIN.code();
        try {
            if (nanos == Clock.NEVER) thread.join();
            else if (nanos > 0) thread.join(nanos / 1_000_000, (int) (nanos % 1_000_000));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            if (routine != null) routine.waitReason = WaitReason.NONE.code();
        }
        return !thread.isAlive();
    }

    /** Has the caller's scheduler watch a socket until {@link #endSocketWait}. Returns false if the JDK must. */
    public static boolean beginSocketWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
        Routine routine = Routine.current();
        if (routine == null) return false;
        SchedulerCore scheduler = routine.scheduler;
        if (scheduler.sockets.open()) scheduler.watcher.interrupt(); // It may be waiting for timers alone.
        if (!scheduler.sockets.beginWait(descriptor, forWriting, socket)) return false;
        scheduler.monitor.wake(); // A pinned waiter without a P leaves no M that would start to watch.
        routine.waitReason = WaitReason.IO.code();
        return true;
    }

    /** Returns false if the wait was the JDK's. */
    public static boolean endSocketWait(int descriptor, boolean forWriting) {
        Routine routine = Routine.current();
        if (routine == null || routine.waitReason() != WaitReason.IO) return false;
        routine.waitReason = WaitReason.NONE.code();
        routine.scheduler.sockets.endWait(descriptor, forWriting);
        return true;
    }

    /** Tells whether a lock's holder may well be running on another P, while this one has nothing else to do. */
    public static boolean isSpinningWorthwhile() {
        return othersMayRun() && !hasLocalWork();
    }

    /** Tells whether the caller runs on a P, and so does another goroutine. */
    public static boolean othersMayRun() {
        Machine machine = Machine.current();
        if (machine == null || !Lease.lends(machine.lease.word()) || Cpus.COUNT == 1) return false;
        IdleSet<Processor> idle = machine.scheduler.idle;
        return machine.scheduler.maxProcs() > idle.count() + idle.spinning() + 1;
    }

    /** Tells whether a goroutine waits for the caller's P. */
    static boolean hasLocalWork() {
        Machine machine = Machine.current();
        Processor own = machine == null ? null : machine.processor;
        return own != null && !own.queue().isEmpty();
    }

    private static final class Cpus {
        static final int COUNT = Runtime.getRuntime().availableProcessors();
    }
}
