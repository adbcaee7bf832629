package dev.treadle.internal.timer;

/**
 * A coarse clock, which costs a goroutine one load where a real one would cost a tenth of its switch. Sysmon winds it,
 * so after an idle spell it may be a second behind.
 */
public final class CoarseClock {
    public static final long NANOS = 100_000_000;

    /** Its own, since a test's virtual {@code Clock} must not wind what all schedulers share. */
    private static final long ORIGIN = System.nanoTime();

    // Racy: a stale value only makes a wait look a little longer.
    private static int current;

    private CoarseClock() {}

    public static int now() {
        return current;
    }

    /** Brings the clock up to date, and returns it. Only differences mean anything. */
    public static int advance() {
        int now = (int) ((System.nanoTime() - ORIGIN) / NANOS);
        if (now != current) current = now;
        return now;
    }
}
