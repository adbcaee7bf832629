package dev.treadle;

/**
 * A receive found a channel drained that was {@linkplain SendChannel#closeExceptionally closed with a cause}, which is this
 * exception's {@linkplain #getCause cause}. It is no {@link ChannelClosedException}, so that code which catches that as the
 * end of the values does not take a failure for it.
 */
public final class ChannelFailedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Channel<?> channel;

    ChannelFailedException(Channel<?> channel, Throwable cause) {
        super(cause);
        this.channel = channel;
    }

    /** Returns the channel that failed, to compare with {@code ==}. */
    public Channel<?> channel() {
        return channel;
    }
}
