package dev.treadle;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.chan.ChannelCore;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.RecordField;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.Spliterator;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Go's channel. Values, waiting senders and waiting receivers are each served in order, and what a thread did before a
 * send is visible after the matching receive. Pass it on as a {@link SendChannel} or a {@link ReceiveChannel} to show which
 * side the callee has.
 *
 * @param <T> the values, which are never null
 */
public final class Channel<T> implements SendChannel<T>, ReceiveChannel<T> {
    final ChannelCore<T> core;

    /** {@code TimerChannelView} calls this through a method handle. */
    private Channel(ChannelCore<T> core) {
        this.core = core;
        var _ = Results.VALUE; // Initialize it early: if that ran out of memory, the class would stay unusable.
    }

    /** Returns a channel on which each send waits for a receive. */
    public static <T> Channel<T> unbuffered() {
        return buffered(0);
    }

    /**
     * Returns a channel that holds up to {@code capacity} values. The buffer is allocated at once.
     *
     * @throws IllegalArgumentException unless the capacity is from 0 to 2<sup>30</sup>
     */
    public static <T> Channel<T> buffered(int capacity) {
        return new Channel<>(new ChannelCore<>(capacity));
    }

    /**
     * Returns an unbuffered channel with the values of all sources, each source's in its order. It is closed once they are all
     * drained. The first source that fails, or the context's error, closes it with that cause, and the other sources keep
     * their values.
     *
     * <p>One goroutine moves the values, and takes one ahead. That one can still be received after a cancellation, so none is
     * lost. Cancel the context if you stop receiving early, or the goroutine stays. A value costs time in proportion to the
     * number of sources.
     */
    public static <T> ReceiveChannel<T> merge(
            Context context, Collection<? extends ReceiveChannel<? extends T>> sources) {
        var merger = new ChannelMerger<T>(context, sources);
        var _ = merger.start(Schedulers.current(), null);
        return merger.merged;
    }

    /** Merges as {@link #merge(Context, Collection)} does. */
    @SafeVarargs
    @SuppressWarnings("varargs")
    public static <T> ReceiveChannel<T> merge(Context context, ReceiveChannel<? extends T>... sources) {
        return merge(context, Arrays.asList(sources));
    }

    @Override
    public void send(T value) {
        if (!send(value, Clock.NEVER, null)) throw WaitErrors.interrupted("chan send");
    }

    @Override
    public void send(Context context, T value) {
        ContextNode node = ContextNode.of(context);
        if (trySend(value)) return;
        try (CancellationWaiter cancellation = CancellationWaiter.register(node)) {
            if (!send(value, Clock.NEVER, cancellation)) throw WaitErrors.cancelled(context, "chan send");
        }
    }

    @Override
    public boolean trySend(T value) {
        return send(value, 0, null);
    }

    @Override
    public boolean trySend(T value, Duration timeout) {
        long nanos = Clock.nanos(timeout);
        if (send(value, nanos, null)) return true;
        WaitErrors.throwIfInterrupted("chan send", nanos);
        return false;
    }

    private boolean send(T value, long nanos, @Nullable CancellationWaiter cancellation) {
        ChannelCore.Sent sent = core.send(checked(value), nanos, cancellation);
        if (sent == ChannelCore.Sent.CLOSED) throw ChannelClosedException.ofSend(this);
        return sent == ChannelCore.Sent.DONE;
    }

    @Override
    public T receive() {
        return present(receiveOrNull());
    }

    @Override
    public T receive(Context context) {
        return present(receiveOrNull(context));
    }

    private T present(@Nullable T value) {
        if (value == null) throw ChannelClosedException.ofReceive(this);
        return value;
    }

    @Override
    public @Nullable T receiveOrNull() {
        T value = core.receive(Clock.NEVER, null);
        if (value == null && !hasEnded()) throw WaitErrors.interrupted("chan receive");
        return value;
    }

    @Override
    public @Nullable T receiveOrNull(Context context) {
        ContextNode node = ContextNode.of(context);
        T value = core.receive(0, null);
        if (value != null) return value;
        try (CancellationWaiter cancellation = CancellationWaiter.register(node)) {
            value = core.receive(Clock.NEVER, cancellation);
        }
        if (value == null && !hasEnded()) throw WaitErrors.cancelled(context, "chan receive");
        return value;
    }

    @Override
    public Received<T> tryReceive() {
        return tryReceive(0);
    }

    @Override
    public Received<T> tryReceive(Duration timeout) {
        return tryReceive(Clock.nanos(timeout));
    }

    private Received<T> tryReceive(long nanos) {
        Received.Value<T> result = Results.blank(); // Beforehand, or running out of memory would lose the value.
        T value = core.receive(nanos, null);
        if (value != null) {
            Results.VALUE.set(result, value);
            return result;
        }
        if (hasEnded()) return Results.cast(Results.CLOSED);
        WaitErrors.throwIfInterrupted("chan receive", nanos);
        return Results.cast(Results.EMPTY);
    }

    /** Tells whether it is drained, and throws if that is by a failure. */
    private boolean hasEnded() {
        if (!core.isDrained()) return false;
        throwIfFailed();
        return true;
    }

    /** For a receive that has found it drained. */
    void throwIfFailed() {
        Throwable cause = core.closeCause();
        if (cause != null) throw new ChannelFailedException(this, cause);
    }

    private static final class Results {
        static final RecordField VALUE = RecordField.of(blank(), "value");
        static final Received<?> EMPTY = new Received.Empty<>();
        static final Received<?> CLOSED = new Received.Closed<>();

        @SuppressWarnings("NullAway") // It is filled in before anyone sees it.
        static <T> Received.Value<T> blank() {
            return new Received.Value<>(null);
        }

        @SuppressWarnings("unchecked") // It holds no value.
        static <T> Received<T> cast(Received<?> result) {
            return (Received<T>) result;
        }
    }

    @Override
    public Iterator<T> iterator() {
        return new Iterator<>() {
            private @Nullable T next;

            @Override
            public boolean hasNext() {
                if (next == null) next = receiveOrNull();
                return next != null;
            }

            @Override
            public T next() {
                T value = hasNext() ? next : null;
                if (value == null) throw new NoSuchElementException("the channel is closed and drained");
                next = null;
                return value;
            }
        };
    }

    @Override
    public Spliterator<T> spliterator() {
        return new ChannelSpliterator<>(this::receiveOrNull);
    }

    @Override
    public Stream<T> stream() {
        return StreamSupport.stream(spliterator(), false);
    }

    @Override
    public Stream<T> stream(Context context) {
        ContextNode node = ContextNode.of(context);
        return StreamSupport.stream(new ChannelSpliterator<T>(() -> receiveOrNull(node)), false);
    }

    @Override
    public <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onSend(
            T value, Computation<? extends R, X> sent) {
        return new Cases.Send<>(this, checked(value), Cases.handler(sent));
    }

    @Override
    public <X extends Exception> Select.Case<@Nullable Void, X> onSendDo(T value, Task<X> sent) {
        return this.<@Nullable Void, X>onSend(value, Cases.noResult(sent));
    }

    @Override
    public <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onReceive(
            Select.Handler<? super T, ? extends R, X> received) {
        return new Cases.Receive<>(this, Cases.handler(received), null);
    }

    @Override
    public <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onReceive(
            Select.Handler<? super T, ? extends R, X> received, Computation<? extends R, X> closed) {
        return new Cases.Receive<>(this, Cases.handler(received), Cases.handler(closed));
    }

    @Override
    public <X extends Exception> Select.Case<@Nullable Void, X> onReceiveDo(Select.Action<? super T, X> received) {
        return this.<@Nullable Void, X>onReceive(Cases.<T, X>noResultOf(received));
    }

    @Override
    public <X extends Exception> Select.Case<@Nullable Void, X> onReceiveDo(
            Select.Action<? super T, X> received, Task<X> closed) {
        return this.<@Nullable Void, X>onReceive(Cases.<T, X>noResultOf(received), Cases.noResult(closed));
    }

    @Override
    public void close() {
        if (!core.close()) throw ChannelClosedException.ofClose(this);
    }

    @Override
    public boolean tryClose() {
        return core.close();
    }

    @Override
    @CanIgnoreReturnValue
    public boolean closeExceptionally(Throwable cause) {
        return core.close(ContextNode.checked(cause));
    }

    @Override
    public Optional<Throwable> closeCause() {
        return Optional.ofNullable(isClosed() ? core.closeCause() : null);
    }

    @Override
    public boolean isClosed() {
        return core.isClosed();
    }

    @Override
    public int size() {
        return core.size();
    }

    @Override
    public int capacity() {
        return core.capacity();
    }

    @Override
    public String toString() {
        return "Channel[" + size() + "/" + capacity() + (isClosed() ? ", closed]" : "]");
    }

    static <T> T checked(T value) {
        return Objects.requireNonNull(value, "a channel cannot carry null");
    }
}
