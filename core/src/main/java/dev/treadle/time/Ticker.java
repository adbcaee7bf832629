package dev.treadle.time;

import dev.treadle.ReceiveChannel;
import dev.treadle.internal.chan.TimerChannel;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.time.Instant;

/**
 * Go's {@code time.Ticker}: delivers the scheduled time once in each period, without drift. It keeps one tick for a slow
 * receiver, and drops the rest. It costs nothing while nobody waits for it, so it need not be stopped.
 */
public final class Ticker implements AutoCloseable {
    private final TimerChannel core = new TimerChannel();
    private final ReceiveChannel<Instant> channel = TimerChannelView.of(core);

    /**
     * Starts a ticker, whose first tick is one period from now.
     *
     * @throws IllegalArgumentException unless the period is positive
     */
    public Ticker(Duration period) {
        start(period, "NewTicker");
    }

    /** Returns its channel, which is never closed, and whose size and capacity are 0. */
    public ReceiveChannel<Instant> channel() {
        return channel;
    }

    /** Stops it. Afterwards no tick arrives, not even an earlier one. */
    public void stop() {
        var _ = core.stop();
    }

    /**
     * Does what {@link #stop} does, and starts it again.
     *
     * @throws IllegalArgumentException unless the period is positive
     */
    public void reset(Duration period) {
        start(period, "Ticker.Reset");
    }

    /** Stops it. */
    @Override
    public void close() {
        stop();
    }

    private void start(Duration period, String call) {
        long nanos = Clock.nanos(period);
        if (nanos == 0) throw new IllegalArgumentException("non-positive interval for " + call);
        var _ = core.reset(nanos, nanos);
    }
}
