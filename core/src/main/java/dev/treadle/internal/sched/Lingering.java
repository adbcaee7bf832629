package dev.treadle.internal.sched;

/**
 * Decides whether an M that has found no work goes on looking for a moment. That pays when work comes back sooner than the M
 * could park and be woken: from a goroutine that starts many others or works in step with one, or from a platform thread that awaits each result.
 * It belongs to one M.
 */
final class Lingering {
    /** About what it costs to park a thread and wake it. Tuned on the row spawn. */
    private static final long THEFT_NANOS = 15_000;
    /** About as long as the JDK's carriers spin. Any longer, it keeps the platform threads that it waits for from its core. */
    private static final long WAKE_NANOS = 6_000;

    private static final int FEWEST_QUICK_WAKES = 2;
    private static final int MOST_QUICK_WAKES = 256;

    private boolean expectsTheft;
    private long idledAt;
    private int quickWakes;

    /** Doubles when lingering was in vain, as it is while the producer needs this very core. */
    private int quickWakesNeeded = FEWEST_QUICK_WAKES;

    /** Tells whether it has been woken right after it went idle, several times in a row. */
    boolean expectsWake() {
        return quickWakes >= quickWakesNeeded;
    }

    /** Returns for how long to go on looking. */
    long nanos() {
        return expectsTheft ? THEFT_NANOS : expectsWake() ? WAKE_NANOS : 0;
    }

    /** A busy P may soon have a goroutine to spare. That holds until the M is next idle. */
    void expectTheft() {
        expectsTheft = true;
    }

    void noteSuccess() {
        if (quickWakesNeeded > FEWEST_QUICK_WAKES) quickWakesNeeded--;
    }

    void noteIdle(long now) {
        if (expectsWake()) {
            quickWakes = 0;
            quickWakesNeeded = Math.min(2 * quickWakesNeeded, MOST_QUICK_WAKES);
        }
        expectsTheft = false;
        idledAt = now;
    }

    /** Takes the time at which the waker called, since the kernel's delay would not have been spent lingering. */
    void noteWake(long calledAt) {
        quickWakes = calledAt - idledAt < WAKE_NANOS ? quickWakes + 1 : 0;
    }
}
