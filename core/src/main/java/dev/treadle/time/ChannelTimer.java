package dev.treadle.time;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.treadle.ReceiveChannel;
import dev.treadle.Task;
import dev.treadle.internal.chan.TimerChannel;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.time.Instant;

/**
 * Go's {@code time.Timer}: delivers its scheduled time once, on a channel. It costs nothing while nobody waits for it, so
 * it need not be stopped. A delay of zero or less is due at once.
 */
public final class ChannelTimer {
    private final TimerChannel core = new TimerChannel();
    private final ReceiveChannel<Instant> channel = TimerChannelView.of(core);

    /** Starts a timer. */
    public ChannelTimer(Duration delay) {
        reset(delay);
    }

    /** Returns the channel of a new timer. */
    public static ReceiveChannel<Instant> after(Duration delay) {
        return new ChannelTimer(delay).channel();
    }

    /** Starts a goroutine after {@code delay}, on the caller's scheduler, unless that has ended by then. */
    @CanIgnoreReturnValue
    public static TaskTimer afterFunc(Duration delay, Task<?> task) {
        var timer = new TaskTimer(task);
        timer.reset(delay);
        return timer;
    }

    /** Returns its channel, which is never closed, and whose size and capacity are 0. */
    public ReceiveChannel<Instant> channel() {
        return channel;
    }

    /** Stops it, and tells whether its value had yet to be received. Afterwards none arrives. */
    @CanIgnoreReturnValue
    public boolean stop() {
        return core.stop();
    }

    /** Does what {@link #stop} does, and starts it again. */
    @CanIgnoreReturnValue
    public boolean reset(Duration delay) {
        return core.reset(Clock.nanos(delay), 0);
    }
}
