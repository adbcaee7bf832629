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
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Notices that goroutines pile up. Idle workers and quiet connections look the same from here, so this is only a reason to
 * ask the doctor. A crowd that has been examined is not suspected again until it has grown.
 */
final class StallMeter {
    /** A crowd that was healthy may come and go for this long without another look. */
    private static final long MEMORY_NANOS = 600_000_000_000L;

    private final Crowd atLocks = new Crowd("goroutines in a long wait for a lock", 1, 0);
    private final Crowd waiting = new Crowd("goroutines in a long wait", 8, 0.25);
    /** Those that poll or retry are never in one wait for long. */
    private final Crowd alive = new Crowd("the number of goroutines", 100, 1);

    private final List<Crowd> crowds = List.of(atLocks, waiting, alive);
    private final long thresholdTicks;
    private int now;
    /** The last count after which there were not yet too many goroutines. */
    private int aliveGrewAt = CoarseClock.advance();

    private long rememberedUntil;

    /** It is worth a look once it has grown both by a number and by a share of its known size. */
    private static final class Crowd {
        final String name;
        final int leastGrowth;
        final double leastShare;
        long size;
        long known;

        Crowd(String name, int leastGrowth, double leastShare) {
            this.name = name;
            this.leastGrowth = leastGrowth;
            this.leastShare = leastShare;
        }

        boolean hasGrown() {
            return size - known >= Math.max(leastGrowth, (long) (known * leastShare));
        }
    }

    StallMeter(long thresholdNanos) {
        this.thresholdTicks = Math.ceilDiv(thresholdNanos, CoarseClock.NANOS);
    }

    void beginCount() {
        if (!alive.hasGrown()) aliveGrewAt = CoarseClock.advance();
        boolean forgets = Clock.now() >= rememberedUntil;
        for (Crowd crowd : crowds) {
            if (forgets) crowd.known = Math.min(crowd.known, crowd.size);
            crowd.size = 0;
        }
        now = CoarseClock.advance();
    }

    void count(Routine routine) {
        alive.size++;
        int state = VirtualThreads.state(routine.thread());
        if (Stacks.isWaiting(state)) {
            if (now - Inspector.waitingSince(routine) <= thresholdTicks) return;
            waiting.size++;
            if (LockWaits.awaitsLock(routine, state)) atLocks.size++;
        } else {
            MachineView machine = Inspector.machineOf(routine);
            if (machine == null || machine.activity() != Activity.BLOCKED) return;
            if (now - machine.since() > thresholdTicks) waiting.size++;
        }
    }

    /** Returns what is suspicious about the last count, if anything is and has been for the threshold. */
    @Nullable
    String suspicion() {
        for (Crowd crowd : crowds) {
            boolean lasted = !crowd.equals(alive) || now - aliveGrewAt > thresholdTicks;
            if (crowd.hasGrown() && lasted) return crowd.name + " rose from " + crowd.known + " to " + crowd.size;
        }
        return null;
    }

    void markExamined(boolean healthy) {
        for (Crowd crowd : crowds) crowd.known = Math.max(crowd.known, crowd.size);
        rememberedUntil = healthy ? Clock.after(MEMORY_NANOS) : 0;
    }
}
