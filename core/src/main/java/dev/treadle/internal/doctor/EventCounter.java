package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.dump.CreationSites;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Routine;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Sees what happens between the doctor's looks. It takes only a few stacks for each look. */
final class EventCounter implements Observer {
    private static final int SLOTS = 1 << 16;
    private static final int STACKS_PER_LOOK = 4;

    /** A goroutine, or 0 for another thread, and where it was when it did something. */
    record Act(long id, @Nullable StackTraceElement site) {}

    /** The samples of one kind of act. */
    static final class Acts {
        private final Queue<Act> samples = new ConcurrentLinkedQueue<>();
        private final AtomicInteger allowed = new AtomicInteger(STACKS_PER_LOOK);

        List<Act> list() {
            return List.copyOf(samples);
        }

        private void sample() {
            if (allowed.get() <= 0 || Thread.currentThread() instanceof Machine) return;
            allowed.decrementAndGet();
            try {
                Routine actor = Routine.current();
                samples.add(new Act(actor == null ? 0 : actor.id(), CreationSites.callerSite()));
            } catch (OutOfMemoryError | StackOverflowError e) {
                // A lost sample.
            }
        }
    }

    final Acts starts = new Acts();
    final Acts threadLocks = new Acts();
    final AtomicLong lockedTurns = new AtomicLong();
    final AtomicLong lockedExits = new AtomicLong();

    /** Goroutines that lately began, waited or ended. Racy, and one may overwrite another. */
    private final long[] paused = new long[SLOTS];
    /** Who wakes the senders, by the identity hash of their channel. Replaced, never changed. */
    private volatile Map<Integer, Acts> consumers = Map.of();

    EventCounter() {
        new Acts().sample(); // An M or a pinned goroutine must not be the first to need a class.
    }

    boolean hasPaused(long id) {
        return paused[(int) (id % SLOTS)] == id;
    }

    List<Act> consumersOf(int channel) {
        Acts acts = consumers.get(channel);
        return acts == null ? List.of() : acts.list();
    }

    /** Allows more samples, also of whoever receives from these channels. */
    void beginLook(Set<Integer> channels) {
        var all = new HashMap<>(consumers);
        for (int channel : channels)
            all.computeIfAbsent(channel, _ -> new Acts()).allowed.set(1);
        consumers = all;
        starts.allowed.set(STACKS_PER_LOOK);
        threadLocks.allowed.set(STACKS_PER_LOOK);
    }

    @Override
    public void created(Routine routine) {
        notePause(routine);
        starts.sample();
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        Map<Integer, Acts> watched = consumers;
        if (!queues || watched.isEmpty()) return;
        try {
            Acts acts = watched.get(System.identityHashCode(LockSupport.getBlocker(routine.thread())));
            if (acts != null) acts.sample();
        } catch (OutOfMemoryError e) {
            // A lost sample.
        }
    }

    @Override
    public void lockedThread(Routine routine) {
        threadLocks.sample();
    }

    @Override
    public void stopped(Machine machine, Routine routine, int state) {
        if (!Stacks.isYieldedOrBeingRead(state)) notePause(routine);
        if (Inspector.lockedTo(routine) != null) {
            (VirtualThreads.isTerminated(state) ? lockedExits : lockedTurns).incrementAndGet();
        }
    }

    private void notePause(Routine routine) {
        paused[(int) (routine.id() % SLOTS)] = routine.id();
    }
}
