package dev.treadle;

import java.time.Duration;
import java.util.Iterator;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The receiving side of a {@link Channel}, Go's {@code <-chan T}. A channel is <i>drained</i> once it is closed and its
 * buffer is empty. Each call that must wait throws {@link CancelledException} if the caller is interrupted first.
 *
 * <p>If it was {@linkplain SendChannel#closeExceptionally closed with a cause}, every way to receive throws
 * {@link ChannelFailedException} once it is drained. None returns null or {@link Received.Closed}, ends a loop or a stream,
 * or calls a select's {@code closed} handler.
 *
 * @param <T> the values, which are never null
 */
public sealed interface ReceiveChannel<T> extends Iterable<T> permits Channel {
    /**
     * Waits for a value.
     *
     * @throws ChannelClosedException if the channel is drained
     */
    T receive();

    /** Waits for a value, and returns null if the channel is drained. */
    @Nullable
    T receiveOrNull();

    /** Waits as {@link #receive()} does, and throws the context's error if that is cancelled first. */
    T receive(Context context);

    /** Waits as {@link #receiveOrNull()} does, and throws the context's error if that is cancelled first. */
    @Nullable
    T receiveOrNull(Context context);

    /** Receives if that needs no wait. */
    Received<T> tryReceive();

    /** Waits for up to {@code timeout}. */
    Received<T> tryReceive(Duration timeout);

    /** Returns an iterator that ends when the channel is drained. Its {@code hasNext} receives the next value. */
    @Override
    Iterator<T> iterator();

    /**
     * Returns a stream that receives each value when it needs it, and ends when the channel is drained. One that stops early,
     * as by {@code limit}, leaves the other values in the channel. Closing the stream does not close the channel.
     */
    Stream<T> stream();

    /** Returns a stream like {@link #stream()}'s, which receives as {@link #receiveOrNull(Context)} does. */
    Stream<T> stream(Context context);

    /** Returns a case for {@link Select} that receives. On a drained channel it throws as {@link #receive()} does. */
    <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onReceive(
            Select.Handler<? super T, ? extends R, X> received);

    /** Returns a case for {@link Select} that receives, or calls {@code closed} if the channel is drained. */
    <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onReceive(
            Select.Handler<? super T, ? extends R, X> received, Computation<? extends R, X> closed);

    /** Returns a case like {@link #onReceive(Select.Handler)}'s, with no result. */
    <X extends Exception> Select.Case<@Nullable Void, X> onReceiveDo(Select.Action<? super T, X> received);

    /** Returns a case like {@link #onReceive(Select.Handler, Computation)}'s, with no result. */
    <X extends Exception> Select.Case<@Nullable Void, X> onReceiveDo(
            Select.Action<? super T, X> received, Task<X> closed);

    /** Tells whether it has been closed. It may still hold values. */
    boolean isClosed();

    /** Returns the cause that it was closed with, if any. It may still hold values. */
    Optional<Throwable> closeCause();

    /** Returns the number of buffered values. */
    int size();

    /** Returns how many values it can buffer. */
    int capacity();
}
