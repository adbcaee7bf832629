package dev.treadle;

import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.chan.Clause;
import dev.treadle.internal.chan.Selector;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A select for loops: its cases are added once, and a wait allocates nothing. One thread uses it at a time.
 *
 * {@snippet :
 * var set = new SelectSet();
 * var order = set.receive(orders);
 * var stop = set.receive(quit);
 * while (set.await() != stop) {
 *     if (order.isClosed()) order.disable();
 *     else ship(order.value());
 * }
 * }
 */
public final class SelectSet {
    private final Selector selector = new Selector(0);
    private final ArrayList<Handle> handles = new ArrayList<>();
    private final AtomicBoolean waiting = new AtomicBoolean();

    /** One case of a set. Compare it with what a wait returns. */
    public abstract static sealed class Handle {
        private final SelectSet set;

        Handle(SelectSet set) {
            this.set = set;
        }

        abstract Clause<?> clause();

        /** Follows a wait that this case has won. */
        abstract void won();

        /** Leaves the case out of later waits, as a nil channel would be in Go. */
        public void disable() {
            setEnabled(false);
        }

        /** Has the case take part again. */
        public void enable() {
            setEnabled(true);
        }

        /** Tells whether it takes part in waits. */
        public boolean isEnabled() {
            return clause().isEnabled();
        }

        void setEnabled(boolean enabled) {
            set.checkNotWaiting();
            clause().setEnabled(enabled);
        }
    }

    /**
     * A case that receives. A drained channel is always ready, so disable its case or leave the loop. If the channel was
     * closed with a cause, the wait disables the case and throws {@link ChannelFailedException}.
     *
     * @param <T> the channel's values
     */
    public static final class Receive<T> extends Handle {
        private final Channel<T> channel;
        private final Clause<T> clause;

        Receive(SelectSet set, Channel<T> channel) {
            super(set);
            this.channel = channel;
            this.clause = set.add(channel, false);
        }

        /**
         * Returns what the set's last wait received.
         *
         * @throws ChannelClosedException if it found the channel drained
         * @throws IllegalStateException if that wait did not return this case
         */
        public T value() {
            T value = clause.value();
            if (value != null) return value;
            if (!isClosed()) throw new IllegalStateException("the last wait did not return this case");
            channel.throwIfFailed();
            throw ChannelClosedException.ofReceive(channel);
        }

        /** Tells whether the set's last wait returned this case because its channel is closed and drained. */
        public boolean isClosed() {
            return clause.foundClosed();
        }

        @Override
        Clause<?> clause() {
            return clause;
        }

        @Override
        void won() {
            if (!clause.foundClosed() || channel.core.closeCause() == null) return;
            clause.setEnabled(false);
            channel.throwIfFailed();
        }
    }

    /**
     * A case that sends. It takes part from {@link #offer} until that value is sent, so no value goes twice.
     *
     * @param <T> the channel's values
     */
    public static final class Send<T> extends Handle {
        private final Channel<T> channel;
        private final Clause<T> clause;

        Send(SelectSet set, Channel<T> channel) {
            super(set);
            this.channel = channel;
            this.clause = set.add(channel, true);
            clause.setEnabled(false);
        }

        /** Sets the value to send, in place of one that has not been sent, and enables the case. */
        public void offer(T value) {
            T offered = Channel.checked(value);
            setEnabled(true);
            clause.setValue(offered);
        }

        /**
         * {@inheritDoc}
         *
         * @throws IllegalStateException if no value is on offer
         */
        @Override
        public void enable() {
            if (clause.value() == null) throw new IllegalStateException("the case has no value to send: call offer");
            super.enable();
        }

        @Override
        Clause<?> clause() {
            return clause;
        }

        @Override
        void won() {
            clause.setEnabled(false);
            if (clause.foundClosed()) throw ChannelClosedException.ofSend(channel);
            clause.setValue(null);
        }
    }

    /** Creates an empty set. */
    public SelectSet() {
        JavaBase.open();
    }

    /** Adds a case that receives. */
    public <T> Receive<T> receive(ReceiveChannel<T> channel) {
        var handle = new Receive<>(this, (Channel<T>) channel);
        handles.add(handle);
        return handle;
    }

    /** Adds a case that sends, which has nothing to send yet. If its channel is closed, the wait throws. */
    public <T> Send<T> send(SendChannel<T> channel) {
        var handle = new Send<>(this, (Channel<T>) channel);
        handles.add(handle);
        return handle;
    }

    /**
     * Picks evenly among the enabled cases that are ready, or waits for one, carries it out and returns it.
     *
     * @throws CancelledException if the caller is interrupted first
     */
    public Handle await() {
        Handle ready = select(Clock.NEVER);
        if (ready == null) throw WaitErrors.interrupted("select");
        return ready;
    }

    /**
     * Waits as {@link #await()} does, but returns null after {@code timeout}.
     *
     * @throws CancelledException if the caller is interrupted first
     */
    public @Nullable Handle await(Duration timeout) {
        long nanos = Clock.nanos(timeout);
        Handle ready = select(nanos);
        if (ready == null) WaitErrors.throwIfInterrupted("select", nanos);
        return ready;
    }

    /** Carries out a case that is ready now and returns it, or returns null. */
    public @Nullable Handle poll() {
        return select(0);
    }

    private @Nullable Handle select(long nanos) {
        if (waiting.getAndSet(true)) throw inUse();
        try {
            Clause<?> won = selector.select(nanos);
            if (won == null) return null;
            Handle handle = handles.get(won.tag());
            handle.won();
            return handle;
        } finally {
            waiting.setRelease(false);
        }
    }

    private <T> Clause<T> add(@Nullable Channel<T> channel, boolean sends) {
        if (channel == null) throw new NullPointerException("the channel is null");
        checkNotWaiting();
        handles.ensureCapacity(handles.size() + 1); // A case without its handle would swallow a value.
        return selector.add(channel.core, sends, handles.size());
    }

    private void checkNotWaiting() {
        if (waiting.get()) throw inUse();
    }

    private static IllegalStateException inUse() {
        return new IllegalStateException("another thread is waiting in this SelectSet");
    }
}
