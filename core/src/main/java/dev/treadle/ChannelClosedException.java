package dev.treadle;

/**
 * A send on a closed channel, a receive from one that is also drained, or a second close. If the channel was closed with a
 * cause, a send or a close has that as its cause, and a receive throws {@link ChannelFailedException} instead.
 */
public final class ChannelClosedException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    private final transient Channel<?> channel;

    private ChannelClosedException(String message, Channel<?> channel) {
        super(message);
        Throwable cause = channel.core.closeCause();
        if (cause != null) initCause(cause);
        this.channel = channel;
    }

    static ChannelClosedException ofSend(Channel<?> channel) {
        return new ChannelClosedException("send on closed channel", channel);
    }

    static ChannelClosedException ofReceive(Channel<?> channel) {
        return new ChannelClosedException("receive from closed channel", channel);
    }

    static ChannelClosedException ofClose(Channel<?> channel) {
        return new ChannelClosedException("close of closed channel", channel);
    }

    /** Returns the channel, to compare with {@code ==}, so that a caller can tell its own from a callee's. */
    public Channel<?> channel() {
        return channel;
    }
}
