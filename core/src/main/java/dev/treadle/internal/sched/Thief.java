package dev.treadle.internal.sched;

import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/** One M's search through the other Ps (S1 to S4). */
final class Thief {
    private static final int PASSES = 4;
    /** Go's figure (S3): a hand-off takes a small fraction of it. */
    private static final long RUNNEXT_GRACE_NANOS = 3_000;

    private Thief() {}

    /** Returns a stolen G, or one that another P's timer woke. */
    static @Nullable Routine steal(Machine machine, Processor own) {
        ProcessorSet.Members members = machine.scheduler.processors.members();
        Processor[] all = members.all();
        for (int pass = 1; pass <= PASSES; pass++) {
            int stride = members.strides()[machine.random(members.strides().length)];
            int index = machine.random(all.length);
            for (int visited = 0; visited < all.length; visited++, index = (index + stride) % all.length) {
                Processor victim = all[index];
                if (victim.equals(own)) continue;
                if (pass == PASSES && machine.runTimers(victim)) {
                    Routine woken = machine.pollLocal(own);
                    if (woken != null) return woken;
                }
                if (victim.idle) continue;
                Routine stolen = own.queue.stealFrom(victim.queue);
                if (stolen == null && pass == PASSES) stolen = stealNext(victim);
                if (stolen != null) {
                    machine.tally.countSteal();
                    own.schedTick++;
                    return stolen;
                }
            }
        }
        return null;
    }

    private static @Nullable Routine stealNext(Processor victim) {
        Routine next = victim.queue.peekNext();
        if (next == null) return null;
        Machine holder = victim.machine;
        Routine waker = holder == null ? null : holder.routine;
        if (holder != null && !keepsRunning(holder)) {
            if (waker != null) HandOffHint.credit(waker);
            return null;
        }
        if (!victim.queue.takeNext(next)) return null;
        if (waker != null) HandOffHint.noteTheft(waker);
        return next;
    }

    /**
     * Waits a moment, and tells whether the M is still in the same turn. Looking at runnext again would not do: two
     * goroutines that take turns keep putting each other there.
     */
    static boolean keepsRunning(Machine machine) {
        long turn = Lease.turn(machine.lease.word());
        long deadline = Clock.now() + RUNNEXT_GRACE_NANOS;
        while (Clock.now() < deadline) Thread.onSpinWait();
        return Lease.turn(machine.lease.word()) == turn;
    }
}
