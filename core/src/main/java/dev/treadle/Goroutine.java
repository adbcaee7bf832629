package dev.treadle;

import java.time.Duration;

/** A handle to a goroutine. Dropping it does not affect the goroutine. */
public sealed interface Goroutine permits GoroutineHandle {
    /** Returns a number that no other goroutine of this JVM has. */
    long id();

    /** Returns its virtual thread, for example to interrupt it. */
    Thread thread();

    /**
     * Waits until it has ended.
     *
     * @throws GoroutineFailedException if it threw
     * @throws CancelledException if the caller is interrupted first
     */
    void join();

    /**
     * Waits for up to {@code timeout}, and tells whether it has ended.
     *
     * @throws GoroutineFailedException if it threw
     * @throws CancelledException if the caller is interrupted first
     */
    boolean join(Duration timeout);
}
