package dev.treadle.internal.weave;

import java.util.concurrent.atomic.AtomicLong;

/** What the agent has done with the classes loaded so far. Without the agent both counts stay 0. */
public final class WeaveCounts {
    private static final AtomicLong WOVEN = new AtomicLong();
    private static final AtomicLong SKIPPED = new AtomicLong();

    private WeaveCounts() {}

    /** Returns how many classes were given checks. */
    public static long woven() {
        return WOVEN.get();
    }

    /** Returns how many classes could not be woven, and were loaded unchanged. */
    public static long skipped() {
        return SKIPPED.get();
    }

    static void countWoven() {
        WOVEN.incrementAndGet();
    }

    static void countSkipped() {
        SKIPPED.incrementAndGet();
    }
}
