package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.StackGuard;

/** Binds a goroutine to its M (L1). {@link Machine} does the rest. */
public final class ThreadLocking {
    private ThreadLocking() {}

    /** Returns false if the caller is a virtual thread that is not ours, and so cannot be bound. */
    public static boolean lock() {
        Machine machine = Machine.current();
        Routine routine = machine == null ? null : machine.routine;
        if (machine == null || routine == null) return !Thread.currentThread().isVirtual();
        StackGuard.toBegin();
        if (machine.turn.lockDepth == 0 && !(machine instanceof Stepper)) machine.scheduler.machines.countLock();
        machine.turn.lockDepth = Math.incrementExact(machine.turn.lockDepth);
        routine.lockedTo = machine;
        machine.turn.locked = routine;
        Observer observer = Observers.current;
        if (observer != null) observer.lockedThread(routine);
        return true;
    }

    public static void unlock() {
        Machine machine = Machine.current();
        Routine routine = machine == null ? null : machine.routine;
        if (machine == null || routine == null || machine.turn.lockDepth == 0) return;
        if (--machine.turn.lockDepth > 0) return;
        routine.lockedTo = null;
        machine.turn.locked = null;
        if (!(machine instanceof Stepper)) machine.scheduler.machines.countUnlock();
    }
}
