package dev.treadle.internal.sched;

import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * One M's search through the other Ps: four passes in a random order. It takes half of the first ring that has work
 * ({@link RunQueue#stealInto}). Only the last pass takes a runnext, or runs another P's due timers.
 */
final class WorkStealer {
    private static final int PASSES = 4;
    /** A few goroutines that hand values to each other never queue this many, and are faster on one P. */
    private static final int LARGE_THEFT = 4;
    /** Each look takes the victim's cache lines away from it. */
    private static final long RETRY_NANOS = 2_000;
    /** A victim that had only a runnext writes its queue seldom, and its partner waits for all of the delay. */
    private static final long LONE_RETRY_NANOS = 200;

    private final ProcessorSet processors;
    private final IdleSet<Processor> idle;
    private final Wakeups wakeups;
    private final MachineCounters counters;

    private int randomState = (int) ((System.nanoTime() * 0x9E3779B97F4A7C15L) >>> 32) | 1;

    private long retryNanos = RETRY_NANOS;
    private @Nullable Processor lastVictim;
    final Lingering lingering = new Lingering();

    WorkStealer(ProcessorSet processors, IdleSet<Processor> idle, Wakeups wakeups, MachineCounters counters) {
        this.processors = processors;
        this.idle = idle;
        this.wakeups = wakeups;
        this.counters = counters;
    }

    /** Returns a stolen G, one that another P's timer woke, or one that came to the global queue while it lingered. */
    @Nullable
    Routine steal(Processor own) {
        Routine found = search(own);
        if (found != null || lingering.nanos() == 0) return found;
        for (long now = Clock.now(), end = now + lingering.nanos(); found == null && now < end; now = Clock.now()) {
            boolean othersRun = idle.count() + idle.spinning() < processors.count();
            if (!othersRun && !lingering.expectsWake()) break;
            while (!wakeups.hasWorkFor(own) && Clock.now() < now + retryNanos) Thread.onSpinWait();
            if (wakeups.hasWorkFor(own)) {
                found = own.pollGlobalBatch(processors.count());
                break;
            }
            found = search(own);
        }
        if (found != null) lingering.noteSuccess();
        return found;
    }

    /** Tells whether the P that it last stole from has more. The JDK's carriers ask the same before they let a queue spin. */
    boolean seesWork() {
        return lastVictim != null && !lastVictim.queue().isEmpty();
    }

    /**
     * For an M that may not spin, because enough others do. Returns a G that another P's timer woke. Were it to leave a due
     * timer to a spinner that the kernel has yet to run, it would watch, find the deadline past and take a P again, over and over.
     */
    @Nullable
    Routine runDueTimers(Processor own) {
        for (Processor other : processors.all()) {
            Routine woken = own.runTimersOf(other) ? own.pollLocal() : null;
            if (woken != null) return woken;
        }
        return null;
    }

    private @Nullable Routine search(Processor own) {
        ProcessorSet.Members members = processors.members();
        Processor[] all = members.all();
        for (int pass = 1; pass <= PASSES; pass++) {
            int stride = members.strides()[random(members.strides().length)];
            int index = random(all.length);
            for (int visited = 0; visited < all.length; visited++, index = (index + stride) % all.length) {
                Routine found = all[index].equals(own) ? null : visit(own, all[index], pass == PASSES);
                if (found != null) return found;
            }
        }
        return null;
    }

    private @Nullable Routine visit(Processor own, Processor victim, boolean lastPass) {
        if (lastPass && own.runTimersOf(victim)) {
            Routine woken = own.pollLocal();
            if (woken != null) return woken;
        }
        if (victim.isIdle()) return null;
        Routine stolen = victim.queue().stealInto(own.ownQueue());
        boolean lone = stolen == null && lastPass;
        if (lone) stolen = stealNext(own, victim);
        if (stolen == null) return null;
        lastVictim = victim;
        boolean inJdk = stolen.waitReason() == WaitReason.NONE;
        retryNanos = lone && inJdk ? LONE_RETRY_NANOS : RETRY_NANOS;
        if ((lone && HandOffHint.isWorthACore(stolen)) || own.queue().size() >= LARGE_THEFT) lingering.expectTheft();
        counters.countSteal();
        return own.beginSlice(stolen);
    }

    /** Leaves runnext to an M that is about to run it. */
    private static @Nullable Routine stealNext(Processor own, Processor victim) {
        Routine next = victim.queue().peekNext();
        if (next == null) return null;
        Machine holder = victim.machine();
        Routine waker = holder == null ? null : holder.routine;
        if (holder != null && !HandOffHint.invitesTheft(waker) && !holder.keepsRunning()) {
            if (waker != null) HandOffHint.credit(waker);
            return null;
        }
        if (!victim.queue().takeNext(next)) return null;
        Observers.OF_QUEUES.stolen(next, own.id(), victim.id(), true);
        if (waker != null) HandOffHint.noteTheft(waker, next);
        return next;
    }

    /** Returns a number from 0 to just below {@code bound}, by xorshift. */
    private int random(int bound) {
        int bits = randomState;
        bits ^= bits << 13;
        bits ^= bits >>> 17;
        bits ^= bits << 5;
        randomState = bits;
        return (int) ((Integer.toUnsignedLong(bits) * bound) >>> 32);
    }
}
