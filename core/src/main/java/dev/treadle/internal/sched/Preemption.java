package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.OwnStack;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.YieldState.Reason;
import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * The places where a goroutine gives way by itself: when sysmon has asked it to, or it has lost its P. One that reaches
 * none of them is suspended instead, by {@code sysmon.Preemptor}.
 */
public final class Preemption {
    /**
     * Each yield moves frames to the heap, where nothing limits them, so runaway recursion would never overflow the stack.
     * A goroutine that has a thread's default stack size there is suspended instead.
     */
    private static final long MOST_BYTES_ON_HEAP = 1 << 20;
    /** How long a goroutine that could not yield runs before it tries again. */
    private static final long BACK_OFF_NANOS = 1_000_000;

    private Preemption() {}

    /** Begins each of our calls that changes shared state, so that a stack overflow comes first. No spin lock is held. */
    public static void checkpoint() {
        StackGuard.toBegin();
        check();
    }

    /** Gives way if the caller is a goroutine that has been asked to, or has lost its P. */
    public static void check() {
        Machine machine = Machine.current();
        if (machine != null && !machine.lease.mayRunOn()) giveWay(machine);
    }

    /** Lets the goroutine in runnext go first, and waits in this P's own ring. */
    public static void yieldLocally(Cause cause) {
        Machine machine = Machine.current();
        if (machine == null || !Thread.currentThread().isVirtual()) return;
        machine.yielding.localCause = cause;
        tryYield(machine, Reason.LOCAL);
    }

    /** Gives the P away before a call that is known to block. */
    public static void enterBlockingCall() {
        Machine machine = Machine.current();
        StackGuard.toBegin();
        if (machine == null || !Thread.currentThread().isVirtual()) return;
        long word = machine.lease.word();
        Processor own = machine.processor;
        SchedulerCore scheduler = machine.scheduler;
        if (own != null && scheduler.retaker.block(machine, own, word)) scheduler.wakeups.handOff(own);
    }

    /** Takes an idle P, or else yields for one. It does not probe the stack, since the call has had its effect. */
    public static void leaveBlockingCall() {
        check();
    }

    private static void giveWay(Machine machine) {
        YieldState yielding = machine.yielding;
        Routine routine = machine.routine;
        if (routine == null || yielding.deciding) return;
        try {
            Reason reason;
            // Linking a call may run a class loader, whose own code may call us. Nothing in between unmounts.
            yielding.deciding = true;
            try {
                reason = decide(machine, routine);
            } finally {
                yielding.deciding = false;
            }
            if (reason != null) tryYield(machine, reason);
        } catch (OutOfMemoryError | StackOverflowError e) {
            // It runs on, and is suspended if need be. Code that needs no memory must not fail for being preempted.
        }
    }

    /** Returns why the goroutine is to yield now, or null if it runs on. */
    private static @Nullable Reason decide(Machine machine, Routine routine) {
        if (!Thread.currentThread().equals(routine.thread())) return null;
        StackGuard.toFinish();
        YieldState yielding = machine.yielding;
        long word = machine.lease.word();
        int phase = Lease.phase(word);
        if (phase == Lease.BLOCKED && tryResume(machine, routine)) return null;
        long now = Clock.now();
        if (yielding.noticedTurn == Lease.turn(word) && now < yielding.retryAt) return null;
        // Set beforehand, since afterwards the goroutine may be on another M.
        yielding.noticedTurn = Lease.turn(word);
        yielding.retryAt = now + BACK_OFF_NANOS;
        if (OwnStack.bytesOnHeap() > MOST_BYTES_ON_HEAP) return null;
        if (phase == Lease.BLOCKED) return Reason.PLAIN;
        // Asking the JVM for a goroutine's monitors walks its stack, so it is done only when it may wait long.
        LongJob job = routine.job;
        if (job != null && machine.scheduler.longWork.queued() > 0) job.locks = Stacks.jvmLocksOf(routine.thread());
        return Reason.PREEMPTED;
    }

    /** Goes on with an idle P, if there is one, in a new turn. */
    private static boolean tryResume(Machine machine, Routine routine) {
        SchedulerCore scheduler = machine.scheduler;
        Processor free = scheduler.idle.acquire();
        if (free == null) return false;
        scheduler.retaker.reclaim(machine, routine, false);
        // Sysmon may have found it computing since, and it may even have been granted a P.
        if (machine.processor != null) scheduler.wakeups.handOff(free);
        else machine.take(free);
        machine.lease.beginTurn(Lease.LENT);
        return true;
    }

    /** A pinned goroutine's yield returns at once, in the same turn. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static void tryYield(Machine machine, Reason reason) {
        machine.yielding.setReason(reason);
        try {
            Thread.yield();
        } catch (OutOfMemoryError e) {
            // There was no room for its frames, so it runs on.
        }
        if (machine.equals(Machine.current())) machine.yielding.setReason(Reason.PLAIN);
    }
}
