package dev.treadle.internal.sync;

import dev.treadle.internal.jdk.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One thread's place in the queue of a channel or a lock: Go's {@code sudog}.
 *
 * <p>A queue is a circular doubly linked list of waiters, and its owner keeps only a reference to the first. A channel
 * keeps two such references, and a lock keeps one in a {@link WaitQueue}. The owner's lock guards a queued waiter, which
 * {@code @GuardedBy} cannot express. A waker removes a waiter under that lock, and a waiter that gives up takes the lock
 * too, so it is either withdrawn or served, never both.
 *
 * <p>Every parked goroutine has one. The fields fill 32 bytes exactly, so one more would cost 8.
 *
 * @param <T> what a channel carries, or {@code Void} in a lock's queue
 */
@SuppressWarnings("ReferenceEquality")
public class Waiter<T> {
    public static final int WAITING = 0;
    public static final int DONE = 1;
    /** The channel was closed. */
    public static final int CLOSED = 2;
    /** The mutex was passed to this waiter, which need not compete for it. */
    static final int HANDED_OVER = 3;

    private static final VarHandle OUTCOME = Handles.field(MethodHandles.lookup(), "outcome", int.class);

    /** Not final, since different threads may take turns to use a select's cases. */
    public @Nullable Thread thread;

    /** What a sender offers, or what a receiver was given. */
    public @Nullable T value;

    /** This waiter itself while it is alone, or in no queue. */
    private Waiter<T> next = this;

    /** Null while it is in no queue. */
    private @Nullable Waiter<T> previous;

    private volatile int outcome;

    public Waiter(@Nullable Thread thread) {
        this.thread = thread;
    }

    /** Returns a waiter for the calling thread. Call it outside any spin lock, since memory may run out. */
    public static <T> Waiter<T> ofCaller() {
        return new Waiter<>(Thread.currentThread());
    }

    public final int outcome() {
        return outcome;
    }

    /**
     * Publishes the outcome and the value, with no fence, so follow it with {@code Parking.wake} and not with an unpark.
     * Read the thread first: it may reuse the waiter as soon as it sees the outcome.
     */
    public final void setOutcome(int result) {
        OUTCOME.setRelease(this, result);
    }

    /** Ends the wait of a waiter that the caller has dequeued. Whatever the caller wrote before is visible to it. */
    public final void wake(int result) {
        outcome = result;
        LockSupport.unpark(thread);
    }

    /** Readies a waiter that was woken to wait again. */
    final void reset() {
        outcome = WAITING;
    }

    /** Called by whoever has dequeued it. Returns false if it is a case of a select that another case has won. */
    public boolean claim() {
        return true;
    }

    public final boolean isQueued() {
        return previous != null;
    }

    final boolean isAlone() {
        return next == this;
    }

    /** Lists the threads of the queue that this waiter is in. */
    public final List<Thread> threads() {
        var threads = new ArrayList<Thread>();
        Waiter<T> waiter = this;
        do {
            threads.add(Objects.requireNonNull(waiter.thread));
            waiter = waiter.next;
        } while (waiter != this);
        return threads;
    }

    /** Joins the back of a queue, and returns the queue's first. */
    @SuppressWarnings("NullAway") // A queued waiter has a predecessor.
    public final Waiter<T> appendTo(@Nullable Waiter<T> first) {
        if (first == null) {
            previous = this;
            return this;
        }
        next = first;
        previous = first.previous;
        previous.next = this;
        first.previous = this;
        return first;
    }

    /** Leaves the queue that it is in, and returns the queue's new first. */
    @SuppressWarnings("NullAway") // A queued waiter has a predecessor.
    public final @Nullable Waiter<T> removeFrom(@Nullable Waiter<T> first) {
        Waiter<T> before = previous;
        Waiter<T> following = next;
        previous = null;
        if (following == this) return null;
        following.previous = before;
        before.next = following;
        next = this;
        return first == this ? following : first;
    }

    /** Dequeues every waiter of this one's queue, but leaves them chained for {@link #wakeChain}. */
    final void dequeueChain() {
        for (Waiter<T> waiter = this; waiter.previous != null; waiter = waiter.next) waiter.previous = null;
    }

    final void wakeChain() {
        Waiter<T> waiter = this;
        do {
            Waiter<T> following = waiter.next;
            waiter.next = waiter;
            waiter.wake(DONE);
            waiter = following;
        } while (waiter != this);
    }
}
