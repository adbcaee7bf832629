package dev.treadle.internal.chan;

import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sync.Waiter;
import org.jspecify.annotations.Nullable;

/** One send or receive of a {@link Selector}. Only the selecting thread calls the public methods, between selects. */
public final class Clause<T> extends Waiter<T> {
    final ChannelCore<T> channel;
    final boolean sends;
    private final @Nullable Selector selector;
    private final int tag;
    boolean enabled = true;

    Clause(@Nullable Selector selector, ChannelCore<T> channel, boolean sends, int tag) {
        super(null);
        this.selector = selector;
        this.channel = channel;
        this.sends = sends;
        this.tag = tag;
    }

    /** Carries out one operation if it is ready, with no selector, and otherwise returns null. */
    public static <T> @Nullable Clause<T> attemptAlone(ChannelCore<T> channel, boolean sends, @Nullable T offered) {
        var clause = new Clause<>(null, channel, sends, 0);
        clause.value = offered;
        return clause.attemptAlone() ? clause : null;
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
    public boolean claim() {
        return selector == null || selector.decide(this);
    }

    @Nullable
    Thread attempt() {
        return channel.attempt(this, sends);
    }

    /** Takes this channel's lock alone, and tells whether the operation went through. */
    boolean attemptAlone() {
        Thread woken;
        channel.lock();
        try {
            woken = attempt();
        } finally {
            channel.unlock();
        }
        Parking.wake(woken);
        return outcome() != WAITING;
    }

    void enqueue() {
        channel.enqueue(this, sends);
    }

    void withdraw() {
        channel.withdraw(this, sends);
    }
}
