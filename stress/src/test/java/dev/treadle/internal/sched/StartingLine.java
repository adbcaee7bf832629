package dev.treadle.internal.sched;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lets two actors set off within nanoseconds of each other, by a random margin. jcstress aligns them only once for a batch of
 * states, and actors of unequal length then drift apart by far more than a store stays buffered.
 */
final class StartingLine {
    /** The other actor may have lost its core. */
    private static final int PATIENCE = 1 << 14;

    private static final int MOST_PAUSES = 16;

    private final AtomicInteger arrived = new AtomicInteger();

    void await() {
        int pauses = ThreadLocalRandom.current().nextInt(MOST_PAUSES);
        arrived.incrementAndGet();
        for (int i = 0; i < PATIENCE && arrived.get() < 2; i++) Thread.onSpinWait();
        for (int i = 0; i < pauses; i++) Thread.onSpinWait();
    }
}
