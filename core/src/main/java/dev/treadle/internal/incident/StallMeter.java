package dev.treadle.internal.incident;

import dev.treadle.internal.diag.LockWaits;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import org.jspecify.annotations.Nullable;

/**
 * Notices that more goroutines are in long waits than before. Idle workers and quiet connections wait long too, so this
 * is only a reason to ask the doctor. A crowd that has been examined is not suspected again until it has grown.
 */
final class StallMeter {
    /** The least growth of a crowd that is worth a look: this many, and a quarter. One more at a lock always is. */
    private static final int LEAST_GROWTH = 8;
    /** A crowd that was healthy may come and go for this long without another look. */
    private static final long MEMORY_NANOS = 600_000_000_000L;

    private final long thresholdTicks;
    private int now;
    private long waiting;
    private long atLocks;
    private long knownWaiting;
    private long knownAtLocks;
    private long rememberedUntil;

    StallMeter(long thresholdNanos) {
        this.thresholdTicks = Math.ceilDiv(thresholdNanos, CoarseClock.NANOS);
    }

    void beginCount() {
        if (Clock.now() >= rememberedUntil) {
            knownWaiting = Math.min(knownWaiting, waiting);
            knownAtLocks = Math.min(knownAtLocks, atLocks);
        }
        waiting = 0;
        atLocks = 0;
        now = CoarseClock.advance();
    }

    void count(Routine routine) {
        int state = VirtualThreads.state(routine.thread());
        if (Stacks.isWaiting(state)) {
            if (now - Inspector.waitingSince(routine) <= thresholdTicks) return;
            waiting++;
            if (LockWaits.awaitsLock(routine, state)) atLocks++;
        } else {
            MachineView machine = Inspector.machineOf(routine);
            if (machine == null || machine.activity() != Activity.BLOCKED) return;
            if (now - machine.since() > thresholdTicks) waiting++;
        }
    }

    /** Returns what is suspicious about the last count, if anything is. */
    @Nullable
    String suspicion() {
        if (atLocks > knownAtLocks)
            return "goroutines in a long wait for a lock rose from " + knownAtLocks + " to " + atLocks;
        if (waiting - knownWaiting < Math.max(LEAST_GROWTH, knownWaiting / 4)) return null;
        return "goroutines in a long wait rose from " + knownWaiting + " to " + waiting;
    }

    void markExamined(boolean healthy) {
        knownWaiting = Math.max(knownWaiting, waiting);
        knownAtLocks = Math.max(knownAtLocks, atLocks);
        rememberedUntil = healthy ? Clock.after(MEMORY_NANOS) : 0;
    }
}
