package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.ServiceThread;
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
    private static final int SLOTS = 1 << 14;
    private static final int STACKS_PER_SAMPLE = 4;

    /** A goroutine, or 0 for another thread, and where it was when it did something. */
    record Event(long id, @Nullable StackTraceElement site, String entry) {
        static Event of(long id) {
            List<StackTraceElement> stack = Frames.visible(new Throwable().getStackTrace());
            return new Event(id, Frames.site(stack), Observation.Place.entryOf(stack));
        }
    }

    /** The samples of one kind of event. */
    static final class Events {
        private final Queue<Event> samples = new ConcurrentLinkedQueue<>();
        private final AtomicInteger allowed = new AtomicInteger(STACKS_PER_SAMPLE);

        List<Event> list() {
            return List.copyOf(samples);
        }

        private void sample() {
            if (allowed.get() <= 0 || ServiceThread.isOurs(Thread.currentThread())) return;
            allowed.decrementAndGet();
            try {
                Routine actor = Routine.current();
                samples.add(Event.of(actor == null ? 0 : actor.id()));
            } catch (OutOfMemoryError | StackOverflowError e) {
                // A lost sample.
            }
        }
    }

    final Events starts = new Events();
    final Events threadLocks = new Events();
    final AtomicLong lockedTurns = new AtomicLong();
    final AtomicLong lockedExits = new AtomicLong();

    // By a goroutine's id. All are racy, and one goroutine may overwrite another.
    /** Those that lately waited, ended or woke another, and so are getting somewhere. */
    private final long[] paused = new long[SLOTS];

    private final long[] created = new long[SLOTS];
    private final int[] turns = new int[SLOTS];
    private final int[] waits = new int[SLOTS];

    private final Thread caller;
    /** Who wakes the waiters, by the identity hash of their blocker. Replaced, never changed. */
    private volatile Map<Integer, Events> wakers = Map.of();

    /** It leaves out the thread that asked for the doctor. */
    EventCounter(Thread caller) {
        this.caller = caller;
        // Load the classes now, since an M or a pinned goroutine must not load one.
        var _ = Event.of(0);
        var _ = ServiceThread.isOurs(caller);
    }

    boolean hasPaused(long id) {
        return paused[(int) (id % SLOTS)] == id;
    }

    boolean isNew(long id) {
        return id > 0 && created[(int) (id % SLOTS)] == id;
    }

    long turnsOf(long id) {
        return turns[(int) (id % SLOTS)];
    }

    /** Of all goroutines. */
    long turns() {
        return sum(turns);
    }

    long waits() {
        return sum(waits);
    }

    /** Leaves out timeouts. */
    List<Event> wakersOf(int blocker) {
        Events events = wakers.get(blocker);
        return events == null ? List.of() : events.list();
    }

    boolean hasWaker(int blocker) {
        return !wakersOf(blocker).isEmpty();
    }

    /** Allows more samples, also of whoever wakes those who have these blockers. */
    void beginSample(Set<Integer> blockers) {
        var all = new HashMap<>(wakers);
        for (int blocker : blockers)
            all.computeIfAbsent(blocker, _ -> new Events()).allowed.set(1);
        wakers = all;
        starts.allowed.set(STACKS_PER_SAMPLE);
        threadLocks.allowed.set(STACKS_PER_SAMPLE);
    }

    @Override
    public void created(Routine routine) {
        created[(int) (routine.id() % SLOTS)] = routine.id();
        starts.sample();
    }

    @Override
    public void running(Machine machine, Routine routine) {
        if (!routine.thread().equals(caller)) turns[(int) (routine.id() % SLOTS)]++;
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        Routine waker = Routine.current();
        if (waker != null && !waker.equals(routine) && Thread.currentThread().isVirtual())
            paused[(int) (waker.id() % SLOTS)] = waker.id();
        Map<Integer, Events> watched = wakers;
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
        int slot = (int) (routine.id() % SLOTS);
        if (!Stacks.isYieldedOrBeingRead(state)) paused[slot] = routine.id();
        if (Stacks.isWaiting(state) && !routine.thread().equals(caller)) waits[slot]++;
        if (Inspector.lockedTo(routine) != null) {
            (VirtualThreads.isTerminated(state) ? lockedExits : lockedTurns).incrementAndGet();
        }
    }

    private static long sum(int[] counts) {
        long sum = 0;
        for (int count : counts) sum += count;
        return sum;
    }
}
