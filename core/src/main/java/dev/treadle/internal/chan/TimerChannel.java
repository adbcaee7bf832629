package dev.treadle.internal.chan;

import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sync.Waiter;
import dev.treadle.internal.timer.Clock;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The channel of a timer or a ticker. Nothing sends on it in the background: a receiver checks whether a tick is due,
 * and otherwise parks until the next one. So a timer heap has an entry only while someone waits, and an abandoned timer
 * is plain garbage.
 *
 * <p>A waiter must not sleep through a reset. So it joins the queue and then reads the plan, while a reset changes the
 * plan and lists the queued threads under one lock.
 */
public final class TimerChannel extends ChannelCore<Instant> {
    private static final Plan STOPPED = new Plan(Clock.NEVER, Instant.EPOCH, 0);
    private static final long RETRY_NANOS = 1_000_000;

    // Written under the lock.
    private volatile Plan plan = STOPPED;

    /** The next tick, by the monotonic and the wall clock. The period is 0 if no other follows. */
    private record Plan(long due, Instant time, long period) {
        Plan following(long now) {
            if (period == 0) return STOPPED;
            long step = period * (1 + (now - due) / period);
            return step < 0 || due + step < 0 ? STOPPED : new Plan(due + step, time.plusNanos(step), period);
        }
    }

    public TimerChannel() {
        super(1);
    }

    /** Discards an unreceived tick, and tells whether there was one, or one to come. */
    public boolean reset(long nanos, long period) {
        // A deadline that saturates must still count as pending.
        return change(new Plan(
                Math.min(Clock.after(nanos), Clock.NEVER - 1), Clock.instant().plusNanos(nanos), period));
    }

    public boolean stop() {
        return change(STOPPED);
    }

    @Override
    public int capacity() {
        return 0;
    }

    @Override
    public int size() {
        return 0;
    }

    @Override
    public @Nullable Instant receive(long nanos, @Nullable CancellationWaiter cancellation) {
        Preemption.checkpoint();
        var _ = tick();
        return super.receive(nanos, cancellation);
    }

    @Override
    boolean park(Waiter<Instant> self, WaitReason reason, long deadline) {
        long due = tick();
        return self.outcome() != Waiter.WAITING || parkUntilTick(this, reason, due, deadline);
    }

    /** Parks as {@link Parking#park} does, but a tick that comes first only ends the park, and not the wait. */
    static boolean parkUntilTick(Object blocker, WaitReason reason, long due, long deadline) {
        if (due == Clock.NEVER || due > deadline) return Parking.park(blocker, reason, deadline);
        return Parking.park(blocker, reason, due) || !Thread.currentThread().isInterrupted();
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    long tick() {
        Plan seen = plan;
        if (seen == STOPPED) return Clock.NEVER;
        long now = Clock.now();
        if (seen.due() > now) return seen.due();
        Plan following;
        try {
            following = seen.following(now);
        } catch (OutOfMemoryError e) {
            // Throwing could leave the caller's waiter queued, to take a value that nobody reads.
            return now + RETRY_NANOS;
        }
        Thread woken = null;
        lock();
        if (plan == seen) {
            plan = following;
            woken = offer(seen.time());
        }
        unlock();
        if (woken != Thread.currentThread()) Parking.wake(woken);
        return plan.due();
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean change(Plan next) {
        Preemption.checkpoint();
        List<Thread> early;
        boolean pending;
        lock();
        try {
            early = next.due() < plan.due() ? receiverThreads() : List.of();
            pending = discard() || plan != STOPPED;
            plan = next;
        } finally {
            unlock();
        }
        for (int i = 0; i < early.size(); i++) Parking.wake(early.get(i)); // An iterator would need memory.
        return pending;
    }
}
