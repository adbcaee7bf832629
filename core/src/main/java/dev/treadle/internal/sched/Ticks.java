package dev.treadle.internal.sched;

import dev.treadle.internal.timer.Clock;

/**
 * A coarse clock, which costs a goroutine one load where a real one would cost a tenth of its switch. Sysmon winds it,
 * so after an idle spell it may be a second behind.
 */
public final class Ticks {
    public static final long NANOS = 100_000_000;

    // Racy: a stale value only makes a wait look a little longer.
    static int current;

    private Ticks() {}

    /** Brings the clock up to date, and returns it. Only differences mean anything. */
    public static int advance() {
        int now = (int) (Clock.now() / NANOS);
        if (now != current) current = now;
        return now;
    }
}
