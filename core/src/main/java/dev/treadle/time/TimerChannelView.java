package dev.treadle.time;

import dev.treadle.Channel;
import dev.treadle.ReceiveChannel;
import dev.treadle.internal.chan.ChannelCore;
import dev.treadle.internal.chan.TimerChannel;
import dev.treadle.internal.jdk.JavaBase;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.time.Instant;

/** Shows a timer's channel to users, through a constructor that must not be public. */
final class TimerChannelView {
    private static final MethodHandle WRAP;

    static {
        try {
            WRAP = MethodHandles.privateLookupIn(Channel.class, MethodHandles.lookup())
                    .findConstructor(Channel.class, MethodType.methodType(void.class, ChannelCore.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Channel's constructor", e);
        }
    }

    private TimerChannelView() {}

    @SuppressWarnings("unchecked")
    static ReceiveChannel<Instant> of(TimerChannel core) {
        try {
            return (Channel<Instant>) WRAP.invokeExact((ChannelCore<Instant>) core);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
