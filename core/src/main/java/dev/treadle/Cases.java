package dev.treadle;

import dev.treadle.internal.chan.Clause;
import dev.treadle.internal.chan.Selector;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The kinds of {@link Select.Case}. They never change, so one case can serve many selects at once. */
final class Cases {
    private Cases() {}

    /** A case that sends or receives. */
    abstract static sealed class OnChannel<R extends @Nullable Object, X extends Exception> extends Select.Case<R, X> {
        abstract boolean seemsReady();

        /** Returns null if it was not ready after all. */
        abstract @Nullable Clause<?> attemptAlone();

        abstract void addTo(Selector selector, int tag);

        /** Runs the handler, given the clause that went through. */
        abstract R handle(Clause<?> won) throws X;
    }

    static final class Send<T, R extends @Nullable Object, X extends Exception> extends OnChannel<R, X> {
        private final Channel<T> channel;
        private final T value;
        private final Computation<? extends R, X> sent;

        Send(Channel<T> channel, T value, Computation<? extends R, X> sent) {
            this.channel = channel;
            this.value = value;
            this.sent = sent;
        }

        @Override
        boolean seemsReady() {
            return channel.core.seemsReady(true);
        }

        @Override
        @Nullable
        Clause<?> attemptAlone() {
            return Clause.attemptAlone(channel.core, true, value);
        }

        @Override
        void addTo(Selector selector, int tag) {
            selector.add(channel.core, true, tag).setValue(value);
        }

        @Override
        R handle(Clause<?> won) throws X {
            if (won.foundClosed()) throw ChannelClosedException.ofSend(channel);
            return sent.call();
        }
    }

    static final class Receive<T, R extends @Nullable Object, X extends Exception> extends OnChannel<R, X> {
        private final Channel<T> channel;
        private final Select.Handler<? super T, ? extends R, X> received;
        private final @Nullable Computation<? extends R, X> closed;

        Receive(
                Channel<T> channel,
                Select.Handler<? super T, ? extends R, X> received,
                @Nullable Computation<? extends R, X> closed) {
            this.channel = channel;
            this.received = received;
            this.closed = closed;
        }

        @Override
        boolean seemsReady() {
            return channel.core.seemsReady(false);
        }

        @Override
        @Nullable
        Clause<?> attemptAlone() {
            return Clause.attemptAlone(channel.core, false, null);
        }

        @Override
        void addTo(Selector selector, int tag) {
            var _ = selector.add(channel.core, false, tag);
        }

        @Override
        @SuppressWarnings("unchecked") // The clause is the one that this case added.
        R handle(Clause<?> won) throws X {
            T value = ((Clause<T>) won).value();
            if (value != null) return received.apply(value);
            channel.throwIfFailed();
            if (closed == null) throw ChannelClosedException.ofReceive(channel);
            return closed.call();
        }
    }

    /** What runs if no channel is ready in time: a timeout, a deadline or the default. */
    static final class Otherwise<R extends @Nullable Object, X extends Exception> extends Select.Case<R, X> {
        static final long DEFAULT = -1;

        final Computation<? extends R, X> handler;
        private final long timeoutNanos;
        private final @Nullable Instant deadline;

        Otherwise(long timeoutNanos, @Nullable Instant deadline, Computation<? extends R, X> handler) {
            this.timeoutNanos = timeoutNanos;
            this.deadline = deadline;
            this.handler = handler(handler);
        }

        /** Returns the time from now, or {@link #DEFAULT}. */
        long nanos() {
            return deadline == null ? timeoutNanos : Clock.nanos(Duration.between(Clock.instant(), deadline));
        }
    }

    static <H> H handler(H handler) {
        return Objects.requireNonNull(handler, "the handler is null");
    }

    static <X extends Exception> Computation<@Nullable Void, X> noResult(Task<X> task) {
        var _ = handler(task);
        return () -> {
            task.run();
            return null;
        };
    }

    static <T, X extends Exception> Select.Handler<T, @Nullable Void, X> noResultOf(
            Select.Action<? super T, X> action) {
        var _ = handler(action);
        return value -> {
            action.accept(value);
            return null;
        };
    }
}
