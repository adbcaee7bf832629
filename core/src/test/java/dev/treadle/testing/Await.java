package dev.treadle.testing;

import dev.treadle.Goroutine;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for conditions. The test's timeout is the only limit. */
public final class Await {
    private Await() {}

    public static void until(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            if (Thread.currentThread().isInterrupted())
                throw new AssertionError("interrupted before the condition held");
            LockSupport.parkNanos(200_000);
        }
    }

    /** Returns the goroutine once it is parked. */
    public static Goroutine parked(Goroutine goroutine) {
        until(() -> switch (goroutine.thread().getState()) {
            case WAITING, TIMED_WAITING -> true;
            case TERMINATED -> throw new AssertionError(goroutine + " ended instead of waiting");
            default -> false;
        });
        return goroutine;
    }
}
