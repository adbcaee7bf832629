package dev.treadle;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The sending side of a {@link Channel}, Go's {@code chan<- T}.
 *
 * @param <T> the values, which are never null
 */
public sealed interface SendChannel<T> permits Channel {
    /**
     * Waits until a receiver or the buffer has taken the value.
     *
     * @throws ChannelClosedException if the channel is closed first
     * @throws CancelledException if the caller is interrupted first
     */
    void send(T value);

    /** Waits as {@link #send(Object)} does, and throws the context's error if that is cancelled first. */
    void send(Context context, T value);

    /**
     * Sends if that needs no wait, and tells whether it did.
     *
     * @throws ChannelClosedException if the channel is closed
     */
    boolean trySend(T value);

    /**
     * Waits for up to {@code timeout}, and tells whether the value was sent.
     *
     * @throws ChannelClosedException if the channel is closed first
     * @throws CancelledException if the caller is interrupted first
     */
    boolean trySend(T value, Duration timeout);

    /** Returns a case for {@link Select} that sends. On a closed channel it is ready, and throws as a send does. */
    <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onSend(
            T value, Computation<? extends R, X> sent);

    /** Returns a case like {@link #onSend}'s, with no result. */
    <X extends Exception> Select.Case<@Nullable Void, X> onSendDo(T value, Task<X> sent);

    /**
     * Ends the sending. Buffered values can still be received; waiting senders fail.
     *
     * @throws ChannelClosedException if it is closed already
     */
    void close();

    /** Closes the channel unless it is closed, and tells whether this call did. */
    boolean tryClose();

    /**
     * Closes the channel because its producer has failed, unless it is closed, and tells whether this call did. Receivers get
     * the buffered values, and then a {@link ChannelFailedException} with this cause.
     */
    @CanIgnoreReturnValue
    boolean closeExceptionally(Throwable cause);

    /** Tells whether it has been closed. */
    boolean isClosed();

    /** Returns the number of buffered values. */
    int size();

    /** Returns how many values it can buffer. */
    int capacity();
}
