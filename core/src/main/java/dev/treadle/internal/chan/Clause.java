package dev.treadle.internal.chan;

import org.jspecify.annotations.Nullable;

/** One send or receive of a {@link Selector}. Only the selecting thread calls the public methods, between selects. */
public final class Clause<T> extends Waiter<T> {
    final ChannelCore<T> channel;
    final boolean sends;
    private final Selector selector;
    private final int tag;
    boolean enabled = true;

    Clause(Selector selector, ChannelCore<T> channel, boolean sends, int tag) {
        this.selector = selector;
        this.channel = channel;
        this.sends = sends;
        this.tag = tag;
    }

    /** Returns the number that it was added with. */
    public int tag() {
        return tag;
    }

    public @Nullable T value() {
        return value;
    }

    public void setValue(@Nullable T offered) {
        value = offered;
    }

    /** Tells whether it won its last select by finding the channel closed. */
    public boolean foundClosed() {
        return outcome() == CLOSED;
    }

    public boolean isEnabled() {
        return enabled;
    }

    public void setEnabled(boolean takesPart) {
        enabled = takesPart;
    }

    @Override
    boolean claim() {
        return selector.decide(this);
    }

    @Nullable
    Thread attempt() {
        return channel.attempt(this, sends);
    }

    void enqueue() {
        channel.enqueue(this, sends);
    }

    void withdraw() {
        channel.withdraw(this, sends);
    }
}
