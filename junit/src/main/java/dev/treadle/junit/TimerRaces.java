package dev.treadle.junit;

import dev.treadle.internal.timer.Clock;
import java.util.SplittableRandom;

/**
 * Fires timers while goroutines can still run. One that is due fires at a random step. In a search the goroutines may also
 * <i>stall</i>, as on a loaded machine, so that a timer which is nearly due overtakes them.
 */
final class TimerRaces {
    /** A seed stalls at one in so many of the steps where it could, or with 0 never. */
    private static final int[] STALL_ODDS = {0, 2, 8, 32};

    private final BubbleCarrier carrier;
    private final SplittableRandom random;
    private final int stallOdds;

    /** One allowance for the whole run, or a fast ticker could walk the clock up to any timeout. */
    private long stallNanosLeft;

    private long stalledNanos;

    TimerRaces(BubbleCarrier carrier, long maxStallNanos, SplittableRandom random) {
        this.carrier = carrier;
        this.random = random;
        this.stallOdds = STALL_ODDS[random.nextInt(STALL_ODDS.length)];
        this.stallNanosLeft = stallOdds == 0 ? 0 : maxStallNanos;
    }

    /** Precedes a step, and tells whether the clock has moved. */
    boolean beforeStep(boolean mayStall) {
        long wait = carrier.earliestTimer() - Clock.now();
        if (wait <= 0) {
            if (random.nextBoolean()) carrier.runTimers();
            return false;
        }
        if (!mayStall || wait > stallNanosLeft || random.nextInt(stallOdds) != 0) return false;
        long moved = jump(stallNanosLeft);
        stallNanosLeft -= moved;
        stalledNanos += moved;
        return moved > 0;
    }

    /**
     * Once the test has returned, lets the clock run on for as long as goroutines were stalled, so that a sleep which only
     * began late is no leak. Tells whether it has moved.
     */
    boolean makeUpForStalls() {
        long moved = jump(stalledNanos);
        stalledNanos -= moved;
        return moved > 0;
    }

    private long jump(long mostNanos) {
        long before = carrier.elapsed();
        return carrier.jump(mostNanos) ? carrier.elapsed() - before : 0;
    }
}
