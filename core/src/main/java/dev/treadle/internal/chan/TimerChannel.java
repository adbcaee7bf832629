package dev.treadle.internal.chan;

import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The channel of a timer or a ticker (T4 to T6). Nobody sends on it: whoever receives first sees whether a tick is due, and
 * parks no longer than until the next. So only a waiter puts anything in a heap, and an abandoned one is plain garbage.
 *
 * <p>The danger is a reset that a waiter sleeps through. A waiter queues and then reads the plan; a reset changes the plan
 * and lists the queue under one lock.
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
    public @Nullable Instant receive(long nanos, @Nullable CancellationWaiter alarm) {
        Preemption.checkpoint();
        var _ = tick();
        return super.receive(nanos, alarm);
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
            return now + RETRY_NANOS; // The caller may be queued, where an error would leave it to swallow a value.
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
