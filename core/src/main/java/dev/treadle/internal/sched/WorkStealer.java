package dev.treadle.internal.sched;
import dev.treadle.internal.trace.Regions;

import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/** One M's search through the other Ps (S1 to S4). */
final class WorkStealer {
    private static final int PASSES = 4;
    /** Go's figure (S3): a hand-off takes a small fraction of it. */
    private static final long RUNNEXT_GRACE_NANOS = 3_000;

    /** Tuned on the spawn benchmark. */
    private static final long LINGER_NANOS = 10_000;
    /** A few goroutines that hand values to each other never queue this many, and are faster on one P. */
    private static final int RICH_HAUL = 4;
    /** Each look takes the victim's cache lines away from it. */
    private static final long RETRY_NANOS = 2_000;

    private WorkStealer() {}

    /**
     * Returns a stolen G, or one that another P's timer woke. After a rich haul it keeps looking for about as long as
     * waking it again would cost the producer.
     */
    static @Nullable Routine steal(Machine machine, Processor own) {
        SchedulerCore scheduler = machine.scheduler;
        Routine found = search(machine, own);
        if (found != null || !machine.expectsMore) return found;
        for (long end = Clock.now() + LINGER_NANOS; found == null && Clock.now() < end; found = search(machine, own)) {
            boolean othersRun = scheduler.idle.count() + scheduler.idle.spinning() < scheduler.maxProcs();
            if (!othersRun || scheduler.hasWorkFor(own)) break;
            pause(RETRY_NANOS);
        }
        return found;
    }

    /**
     * For an M that may not spin, because enough others do. Returns a G that another P's timer woke. Were it to leave a due
     * timer to a spinner that the kernel has yet to run, it would watch, find the deadline past and take a P again, over and over.
     */
    static @Nullable Routine runDueTimers(Machine machine, Processor own) {
        for (Processor other : machine.scheduler.processors.members().all()) {
            Routine woken = machine.timers.run(own, other) ? machine.pollLocal(own) : null;
            if (woken != null) return woken;
        }
        return null;
    }

    private static @Nullable Routine search(Machine machine, Processor own) {
        ProcessorSet.Members members = machine.scheduler.processors.members();
        Processor[] all = members.all();
        for (int pass = 1; pass <= PASSES; pass++) {
            int stride = members.strides()[machine.random(members.strides().length)];
            int index = machine.random(all.length);
            for (int visited = 0; visited < all.length; visited++, index = (index + stride) % all.length) {
                Processor victim = all[index];
                if (victim.equals(own)) continue;
                if (pass == PASSES && machine.timers.run(own, victim)) {
                    Routine woken = machine.pollLocal(own);
                    if (woken != null) return woken;
                }
                if (victim.idle) continue;
                Routine stolen = own.queue.stealFrom(victim.queue);
                if (stolen == null && pass == PASSES) stolen = stealNext(own, victim);
                if (stolen != null) {
                    if (own.queue.size() >= RICH_HAUL) machine.expectsMore = true;
                    machine.tally.countSteal();
                    own.schedTick++;
                    return stolen;
                }
            }
        }
        return null;
    }

    private static @Nullable Routine stealNext(Processor own, Processor victim) {
        Routine next = victim.queue.peekNext();
        if (next == null) return null;
        Machine holder = victim.machine;
        Routine waker = holder == null ? null : holder.routine;
        if (holder != null && !keepsRunning(holder)) {
            if (waker != null) HandOffHint.credit(waker);
            return null;
        }
        if (!victim.queue.takeNext(next)) return null;
        Regions.stolen(next, own.id, victim.id, true);
        if (waker != null) HandOffHint.noteTheft(waker);
        return next;
    }

    /**
     * Waits a moment, and tells whether the M is still in the same turn. Looking at runnext again would not do: two
     * goroutines that take turns keep putting each other there.
     */
    static boolean keepsRunning(Machine machine) {
        long turn = Lease.turn(machine.lease.word());
        pause(RUNNEXT_GRACE_NANOS);
        return Lease.turn(machine.lease.word()) == turn;
    }

    private static void pause(long nanos) {
        long deadline = Clock.now() + nanos;
        while (Clock.now() < deadline) Thread.onSpinWait();
    }
}
