package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.StackGuard;

/** Binds a goroutine to its M, so that each serves only the other. {@link Machine} does the rest. */
public final class ThreadLocking {
    private ThreadLocking() {}

    /** Returns false if the caller is a virtual thread that is not ours, and so cannot be bound. */
    public static boolean lock() {
        Machine machine = Machine.current();
        Routine routine = machine == null ? null : machine.routine;
        if (machine == null || routine == null) return !Thread.currentThread().isVirtual();
        StackGuard.toBegin();
        if (machine.lockDepth == 0 && !(machine instanceof Stepper)) machine.scheduler.machines.countLock();
        machine.lockDepth = Math.incrementExact(machine.lockDepth);
        routine.lockedTo = machine;
        machine.counters.lockedThread = routine.thread();
        Observers.lockedThread(routine);
        return true;
    }

    public static void unlock() {
        Machine machine = Machine.current();
        Routine routine = machine == null ? null : machine.routine;
        if (machine == null || routine == null || machine.lockDepth == 0) return;
        if (--machine.lockDepth > 0) return;
        routine.lockedTo = null;
        machine.counters.lockedThread = null;
        if (!(machine instanceof Stepper)) machine.scheduler.machines.countUnlock();
    }
}
