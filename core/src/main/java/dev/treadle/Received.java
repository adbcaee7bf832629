package dev.treadle;

/**
 * What {@link ReceiveChannel#tryReceive()} found.
 *
 * @param <T> the channel's values
 */
public sealed interface Received<T> {
    /**
     * A value was received.
     *
     * @param <T> the channel's values
     * @param value what was sent
     */
    record Value<T>(T value) implements Received<T> {}

    /**
     * No value came in time.
     *
     * @param <T> the channel's values
     */
    record Empty<T>() implements Received<T> {}

    /**
     * The channel is closed and drained.
     *
     * @param <T> the channel's values
     */
    record Closed<T>() implements Received<T> {}
}
