package dev.treadle.internal.timer;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Monotonic nanoseconds that are never negative, so that deadlines compare directly and can saturate. */
public final class Clock {
    /** A deadline that never comes, and a timeout that never ends. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final long ORIGIN = System.nanoTime();

    private Clock() {}

    public static long now() {
        return System.nanoTime() - ORIGIN;
    }

    /** Returns the time of day that goes with this clock. */
    public static Instant instant() {
        return Instant.now();
    }

    /** Returns the time that is {@code nanos} from now, or now if that is not positive. */
    public static long after(long nanos) {
        if (nanos == NEVER) return NEVER;
        long deadline = now() + Math.max(nanos, 0);
        return deadline < 0 ? NEVER : deadline;
    }

    /** Converts to a timeout from 0 to {@link #NEVER}. */
    public static long nanos(Duration duration) {
        return Math.max(TimeUnit.NANOSECONDS.convert(duration), 0);
    }

    /** Waits a few microseconds without giving up the core. */
    public static void spinFor(long nanos) {
        long deadline = now() + nanos;
        while (now() < deadline) Thread.onSpinWait();
    }
}
