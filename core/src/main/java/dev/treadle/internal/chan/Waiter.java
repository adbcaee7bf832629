package dev.treadle.internal.chan;

import dev.treadle.internal.jdk.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One thread's offer to send or receive, while it is in a channel's queue. A queue is a ring of these, known by its
 * first. Unless a field says otherwise, the channel's lock guards it while the waiter is queued.
 */
class Waiter<T> {
    static final int WAITING = 0;
    static final int DONE = 1;
    static final int CLOSED = 2;

    private static final VarHandle OUTCOME = Handles.field(MethodHandles.lookup(), "outcome", int.class);

    @Nullable
    Thread thread;

    /** What a sender offers, or what a receiver was given. */
    @Nullable
    T value;

    // Both are this waiter itself while it is alone, or in no queue.
    private Waiter<T> next = this;
    private Waiter<T> previous = this;
    boolean queued;

    private volatile int outcome;

    int outcome() {
        return outcome;
    }

    /** The waiting thread may reuse the waiter as soon as it reads this, and then sees the value too (C8). */
    void setOutcome(int result) {
        OUTCOME.setRelease(this, result);
    }

    /** Called by whoever has dequeued it. Returns false if it is a case of a select that is decided already. */
    boolean claim() {
        return true;
    }

    /** Lists the threads of the queue that this waiter is in. */
    @SuppressWarnings("ReferenceEquality")
    List<Thread> threads() {
        var threads = new ArrayList<Thread>();
        Waiter<T> waiter = this;
        do {
            threads.add(Objects.requireNonNull(waiter.thread));
            waiter = waiter.next;
        } while (waiter != this);
        return threads;
    }

    /** Returns the queue's first. */
    Waiter<T> appendTo(@Nullable Waiter<T> first) {
        queued = true;
        if (first == null) return this;
        next = first;
        previous = first.previous;
        previous.next = this;
        first.previous = this;
        return first;
    }

    /** Returns the queue's first. */
    @Nullable
    @SuppressWarnings("ReferenceEquality")
    Waiter<T> removeFrom(@Nullable Waiter<T> first) {
        queued = false;
        Waiter<T> following = next;
        if (following == this) return null;
        following.previous = previous;
        previous.next = following;
        next = this;
        previous = this;
        return first == this ? following : first;
    }
}
