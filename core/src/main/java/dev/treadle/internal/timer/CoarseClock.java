package dev.treadle.internal.timer;

/**
 * A clock that costs one load to read, where {@code System.nanoTime} would add a tenth to a goroutine switch. Sysmon
 * advances it, so after an idle spell it may be a second behind.
 */
public final class CoarseClock {
    public static final long NANOS = 100_000_000;

    /** Not {@code Clock}'s origin: a test's virtual time must not move a clock that all schedulers share. */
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
