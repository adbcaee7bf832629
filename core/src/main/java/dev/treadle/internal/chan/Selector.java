package dev.treadle.internal.chan;

import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sync.Waiter;
import dev.treadle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Carries out exactly one of several channel operations. One thread uses it at a time, as often as it likes.
 *
 * <p>It first tries one case that looks ready, under that channel's lock alone. Failing that it takes every lock, in one
 * global order, looks again, and joins every queue. Partners on different channels may then find it at once, so each must
 * win one compare-and-set before it transfers. A selector that gives up must win that too.
 */
public final class Selector {
    private static final VarHandle WINNER = Handles.field(MethodHandles.lookup(), "winner", Waiter.class);
    private static final Waiter<Void> NOBODY = new Waiter<>(null);
    private static final Comparator<Clause<?>> LOCK_ORDER = new LockOrder();

    static {
        // Load and link these now: they are needed under the channels' locks or later, when memory may have run out.
        var sample = new Selector(0);
        sample.enqueueAll();
        sample.decide(NOBODY);
        var _ = TimerChannel.parkUntilTick(sample, WaitReason.SELECT, Clock.NEVER, 0);
    }

    private Clause<?>[] clauses;
    private int count;
    private boolean sorted = true;
    private boolean hasTimers;
    private @Nullable Clause<?> last;

    // Null only while the cases are queued and none has won.
    private volatile @Nullable Waiter<?> winner;

    public Selector(int expectedCases) {
        this.clauses = new Clause<?>[expectedCases];
    }

    public <T> Clause<T> add(ChannelCore<T> channel, boolean sends, int tag) {
        var clause = new Clause<>(this, channel, sends, tag);
        if (count == clauses.length) clauses = Arrays.copyOf(clauses, Math.max(2 * count, 4));
        clauses[count++] = clause;
        sorted = false;
        hasTimers |= channel instanceof TimerChannel;
        return clause;
    }

    /** Returns the case that went through, or null if {@code nanos} ran out or the caller was interrupted. */
    public @Nullable Clause<?> select(long nanos) {
        Preemption.checkpoint();
        if (last != null) {
            last.setOutcome(Waiter.WAITING);
            if (!last.sends) last.value = null;
        }
        if (hasTimers) tick();
        Clause<?> guess = pickReady();
        last = guess != null && guess.attemptAlone() ? guess : attemptAll(nanos);
        return last;
    }

    /** Picks uniformly, in one pass: the n-th ready case replaces the choice so far one time in n. */
    public static boolean replacesChoice(int nth) {
        return nth == 1 || ThreadLocalRandom.current().nextInt(nth) == 0;
    }

    boolean decide(Waiter<?> candidate) {
        return WINNER.compareAndSet(this, (Waiter<?>) null, candidate);
    }

    private @Nullable Clause<?> attemptAll(long nanos) {
        if (!sorted) Arrays.sort(clauses, 0, count, LOCK_ORDER);
        sorted = true;
        setLocks(true);
        // An attempt fails only by dropping the waiters of decided selects, so this ends.
        for (Clause<?> ready = pickReady(); ready != null; ready = pickReady()) {
            Thread woken = ready.attempt();
            if (ready.outcome() != Waiter.WAITING) {
                setLocks(false);
                Parking.wake(woken);
                return ready;
            }
        }
        boolean hasCases = nanos != 0 && enqueueAll();
        setLocks(false);
        return nanos == 0 ? null : await(hasCases ? WaitReason.SELECT : WaitReason.SELECT_NO_CASES, nanos);
    }

    private @Nullable Clause<?> pickReady() {
        Clause<?> picked = null;
        for (int i = 0, ready = 0; i < count; i++) {
            Clause<?> clause = clauses[i];
            if (!clause.enabled || !clause.channel.looksReady(clause.sends)) continue;
            if (replacesChoice(++ready)) picked = clause;
        }
        return picked;
    }

    private boolean enqueueAll() {
        WINNER.set(this, (Waiter<?>) null); // Published by the locks.
        boolean any = false;
        for (int i = 0; i < count; i++) {
            Clause<?> clause = clauses[i];
            if (!clause.enabled) continue;
            clause.thread = Thread.currentThread();
            clause.enqueue();
            any = true;
        }
        return any;
    }

    private @Nullable Clause<?> await(WaitReason reason, long nanos) {
        long deadline = Clock.after(nanos);
        while (winner == null) {
            long due = hasTimers ? tick() : Clock.NEVER;
            if (winner == null && !TimerChannel.parkUntilTick(this, reason, due, deadline)) decide(NOBODY);
        }
        Clause<?> won = winner instanceof Clause<?> clause ? clause : null;
        for (int i = 0; i < count; i++) {
            // The winner's partner may still be transferring, which it does under the lock that this takes.
            if (clauses[i].enabled && clauses[i].outcome() == Waiter.WAITING) clauses[i].withdraw();
        }
        return won;
    }

    /** Has each timer's channel deliver what is due, and returns the time of the earliest tick to come. */
    private long tick() {
        long earliest = Clock.NEVER;
        for (int i = 0; i < count; i++) {
            if (clauses[i].enabled) earliest = Math.min(earliest, clauses[i].channel.tick());
        }
        return earliest;
    }

    /** Locks or unlocks each channel once. Sorting has put the cases of one channel next to each other. */
    @SuppressWarnings("ReferenceEquality")
    private void setLocks(boolean held) {
        ChannelCore<?> previous = null;
        for (int i = 0; i < count; i++) {
            ChannelCore<?> channel = clauses[i].channel;
            if (!clauses[i].enabled || channel == previous) continue;
            if (held) channel.lock();
            else channel.unlock();
            previous = channel;
        }
    }

    private static final class LockOrder implements Comparator<Clause<?>> {
        @Override
        public int compare(Clause<?> later, Clause<?> earlier) {
            long first = earlier.channel.order(); // Ask the earlier first, so that new channels are numbered in order.
            return Long.compare(later.channel.order(), first);
        }
    }
}
