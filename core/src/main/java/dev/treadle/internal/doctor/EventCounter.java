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

/** Counts the events between the doctor's samples, and takes a stack for only a few of them. */
final class EventCounter implements Observer {
    private static final int SLOTS = 1 << 16;
    private static final int STACKS_PER_SAMPLE = 4;

    /** A goroutine, or 0 for another thread, and where it was when it did something. */
    record Event(long id, @Nullable StackTraceElement site) {}

    /** The samples of one kind of event. */
    static final class Events {
        private final Queue<Event> samples = new ConcurrentLinkedQueue<>();
        private final AtomicInteger allowed = new AtomicInteger(STACKS_PER_SAMPLE);

        List<Event> list() {
            return List.copyOf(samples);
        }

        private void sample() {
            if (allowed.get() <= 0 || Thread.currentThread() instanceof Machine) return;
            allowed.decrementAndGet();
            try {
                Routine actor = Routine.current();
                samples.add(new Event(actor == null ? 0 : actor.id(), CreationSites.callerSite()));
            } catch (OutOfMemoryError | StackOverflowError e) {
                // A lost sample.
            }
        }
    }

    final Events starts = new Events();
    final Events threadLocks = new Events();
    final AtomicLong lockedTurns = new AtomicLong();
    final AtomicLong lockedExits = new AtomicLong();

    /** Goroutines that lately began, waited or ended. Racy, and one may overwrite another. */
    private final long[] paused = new long[SLOTS];
    /** Who wakes the senders, by the identity hash of their channel. Replaced, never changed. */
    private volatile Map<Integer, Events> consumers = Map.of();

    EventCounter() {
        new Events().sample(); // Load the classes now, since an M or a pinned goroutine must not load one.
    }

    boolean hasPaused(long id) {
        return paused[(int) (id % SLOTS)] == id;
    }

    List<Event> consumersOf(int channel) {
        Events events = consumers.get(channel);
        return events == null ? List.of() : events.list();
    }

    /** Allows more samples, also of whoever receives from these channels. */
    void beginSample(Set<Integer> channels) {
        var all = new HashMap<>(consumers);
        for (int channel : channels)
            all.computeIfAbsent(channel, _ -> new Events()).allowed.set(1);
        consumers = all;
        starts.allowed.set(STACKS_PER_SAMPLE);
        threadLocks.allowed.set(STACKS_PER_SAMPLE);
    }

    @Override
    public void created(Routine routine) {
        notePause(routine);
        starts.sample();
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        Map<Integer, Events> watched = consumers;
        if (!queues || watched.isEmpty()) return;
        try {
            Events events = watched.get(System.identityHashCode(LockSupport.getBlocker(routine.thread())));
            if (events != null) events.sample();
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
