package dev.treadle.internal.chan;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sync.Waiter;
import dev.treadle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A channel: a buffer and two queues of waiters, under one lock (rules C1 to C3 in docs/rules.md).
 *
 * <p>Whoever arrives second does the transfer for both, under the lock, and wakes the other afterwards. A waiter that
 * gives up takes the same lock, and so finds itself either still queued or served: a value is never both delivered and
 * refused. Lock-free channels were rejected because select must see several channels at one instant.
 */
public sealed class ChannelCore<T> extends SpinLock permits TimerChannel {
    public static final int MAX_CAPACITY = 1 << 30;

    private static final AtomicLong LAST_ORDER = new AtomicLong();
    private static final VarHandle ORDER = Handles.field(MethodHandles.lookup(), "order", long.class);

    /** How a send ended. */
    public enum Sent {
        DONE,
        CLOSED,
        /** It timed out, was interrupted, or its context was cancelled. */
        GAVE_UP
    }

    /** How a channel was closed. */
    private record Closure(@Nullable Throwable cause) {}

    private static final Closure CLEAN = new Closure(null);

    static {
        // Initialize these now: they are needed after a transfer, when an OutOfMemoryError would lose the value.
        new Waiter<Void>(null).setOutcome(Waiter.DONE);
        var _ = Sent.DONE;
        var _ = CancellationWaiter.isCancelled(null);
    }

    private final @Nullable T[] buffer;
    // This object's lock guards these. They have no @GuardedBy, because a select holds many channels' locks at once,
    // and also reads them without the lock to guess which case is ready.
    private int first;
    private int count;
    // Null while it is open. A flag beside a cause would add 8 bytes to each channel.
    private @Nullable Closure closure;
    private @Nullable Waiter<T> senders;
    private @Nullable Waiter<T> receivers;

    /** Its place in the order in which select takes locks. Assigned on first use, since most never need one. */
    private volatile long order;

    @SuppressWarnings("unchecked")
    public ChannelCore(int capacity) {
        if (capacity < 0 || capacity > MAX_CAPACITY) {
            throw new IllegalArgumentException("makechan: size out of range: the capacity must be from 0 to "
                    + MAX_CAPACITY + ", but is " + capacity);
        }
        Parking.prepare();
        this.buffer = (T[]) new Object[capacity];
    }

    public int capacity() {
        return buffer.length;
    }

    public int size() {
        lock();
        int size = count;
        unlock();
        return size;
    }

    public boolean isClosed() {
        lock();
        boolean result = closed();
        unlock();
        return result;
    }

    /** Tells whether it is closed and empty, which it then stays. */
    public boolean isDrained() {
        lock();
        boolean result = closed() && count == 0;
        unlock();
        return result;
    }

    /** Call it only after finding the channel closed, by a call that took the lock or waited. */
    public @Nullable Throwable closeCause() {
        return closure == null ? null : closure.cause();
    }

    /** Waits for up to {@code nanos}, which may be 0 or {@link Clock#NEVER}. */
    public Sent send(T value, long nanos, @Nullable CancellationWaiter cancellation) {
        Preemption.checkpoint();
        Waiter<T> self = nanos != 0 && !looksReady(true) ? newWaiter(value) : null;
        while (true) {
            lock();
            if (closed()) {
                unlock();
                return Sent.CLOSED;
            }
            Waiter<T> receiver = claimReceiver();
            if (receiver != null) {
                Thread woken = give(receiver, value);
                unlock();
                Parking.wake(woken);
                return Sent.DONE;
            }
            if (hasRoom()) {
                append(value);
                unlock();
                return Sent.DONE;
            }
            if (self != null) break;
            unlock();
            if (nanos == 0) return Sent.GAVE_UP;
            self = newWaiter(value);
        }
        senders = self.appendTo(senders);
        unlock();
        return switch (await(self, true, nanos, cancellation)) {
            case Waiter.DONE -> Sent.DONE;
            case Waiter.CLOSED -> Sent.CLOSED;
            default -> Sent.GAVE_UP;
        };
    }

    /** Returns null if the channel {@link #isDrained}, or the caller gave up. */
    public @Nullable T receive(long nanos, @Nullable CancellationWaiter cancellation) {
        Preemption.checkpoint();
        Waiter<T> self = nanos != 0 && !looksReady(false) ? newWaiter(null) : null;
        while (true) {
            lock();
            Waiter<T> sender = claimSender();
            if (sender != null) {
                T value = takeFrom(sender);
                Thread woken = release(sender, Waiter.DONE);
                unlock();
                Parking.wake(woken);
                return value;
            }
            if (count > 0) {
                T value = removeFirst();
                unlock();
                return value;
            }
            if (self != null && !closed()) break;
            boolean ends = closed() || nanos == 0;
            unlock();
            if (ends) return null;
            self = newWaiter(null);
        }
        receivers = self.appendTo(receivers);
        unlock();
        return await(self, false, nanos, cancellation) == Waiter.DONE ? self.value : null;
    }

    /** Returns false if it was closed already. */
    public boolean close() {
        Preemption.checkpoint();
        return closeNow();
    }

    /** Returns false if it was closed already, and then the cause is dropped. */
    public boolean close(Throwable cause) {
        Preemption.checkpoint();
        return closeWith(new Closure(cause));
    }

    /**
     * For the only sender of an unbuffered channel. Returns at once, and leaves a last value whose receive closes the
     * channel. No receiver waits while that value is queued, so that close has nobody to wake.
     */
    public void closeAfter(T value, Throwable cause) {
        var failed = new Closure(cause);
        var last = new Waiter<T>(null) {
            @Override
            public boolean claim() {
                closure = failed;
                return true;
            }
        };
        last.value = value;
        lock();
        Waiter<T> receiver = claimReceiver();
        if (receiver == null) senders = last.appendTo(senders);
        Thread woken = receiver == null ? null : give(receiver, value);
        unlock();
        Parking.wake(woken);
        if (receiver != null) closeWith(failed);
    }

    /** Never yields, so an M may call it. */
    @CanIgnoreReturnValue
    public boolean closeNow() {
        return closeWith(CLEAN);
    }

    /** Wakes one waiter at a time, to hold the lock only briefly. */
    @CanIgnoreReturnValue
    private boolean closeWith(Closure how) {
        lock();
        boolean closes = !closed();
        if (closes) closure = how;
        while (closes) {
            Waiter<T> waiter = claimReceiver();
            if (waiter == null) waiter = claimAnySender();
            if (waiter == null) break;
            Thread woken = release(waiter, Waiter.CLOSED);
            unlock();
            Parking.wake(woken);
            lock();
        }
        unlock();
        return closes;
    }

    /** Guesses whether an operation would go through now. */
    public boolean seemsReady(boolean sends) {
        var _ = tick();
        return looksReady(sends);
    }

    /** Tells whether an operation would go through. Without the lock it is a guess; with it, only "no" is certain. */
    boolean looksReady(boolean sends) {
        return closed() || (sends ? receivers != null || hasRoom() : senders != null || count > 0);
    }

    /** Under the lock. Carries out a select's case if it is ready, and returns a thread to wake, if there is one. */
    @Nullable
    Thread attempt(Waiter<T> self, boolean sends) {
        Thread woken = null;
        Waiter<T> partner = sends ? (closed() ? null : claimReceiver()) : claimSender();
        if (partner != null) {
            if (!sends) self.value = takeFrom(partner);
            woken = sends ? give(partner, self.value) : release(partner, Waiter.DONE);
        } else if (sends && !closed() && hasRoom()) {
            append(self.value);
        } else if (!sends && count > 0) {
            self.value = removeFirst();
        } else {
            if (closed()) self.setOutcome(Waiter.CLOSED);
            return null;
        }
        self.setOutcome(Waiter.DONE);
        return woken;
    }

    /** Delivers a timer's value if it is due, and returns the time of the next. */
    long tick() {
        return Clock.NEVER;
    }

    boolean park(Waiter<T> self, WaitReason reason, long deadline) {
        return Parking.park(this, reason, deadline);
    }

    /** Under the lock. Sends if that needs no wait, and returns a thread to wake, if there is one. */
    @Nullable
    Thread offer(T value) {
        Waiter<T> receiver = claimReceiver();
        if (receiver != null) return give(receiver, value);
        if (hasRoom()) append(value);
        return null;
    }

    /** Under the lock. Drops the oldest buffered value, and tells whether there was one. */
    boolean discard() {
        return count > 0 && removeFirst() != null;
    }

    /** Under the lock. */
    List<Thread> receiverThreads() {
        return receivers == null ? List.of() : receivers.threads();
    }

    /** Under the lock. */
    void enqueue(Waiter<T> waiter, boolean sends) {
        if (sends) senders = waiter.appendTo(senders);
        else receivers = waiter.appendTo(receivers);
    }

    /** Afterwards, no other thread touches the waiter. */
    void withdraw(Waiter<T> waiter, boolean sends) {
        lock();
        if (waiter.isQueued() && sends) senders = waiter.removeFrom(senders);
        else if (waiter.isQueued()) receivers = waiter.removeFrom(receivers);
        unlock();
    }

    long order() {
        if (order == 0) ORDER.compareAndSet(this, 0L, LAST_ORDER.incrementAndGet());
        return order;
    }

    /** Call it outside the lock, which an OutOfMemoryError would leave held. If a wait looks likely, call it first. */
    private Waiter<T> newWaiter(@Nullable T value) {
        Waiter<T> waiter = Waiter.ofCaller();
        waiter.value = value;
        return waiter;
    }

    private int await(Waiter<T> self, boolean sends, long nanos, @Nullable CancellationWaiter cancellation) {
        WaitReason reason = sends ? WaitReason.CHANNEL_SEND : WaitReason.CHANNEL_RECEIVE;
        long deadline = Clock.after(nanos);
        while (self.outcome() == Waiter.WAITING) {
            if (CancellationWaiter.isCancelled(cancellation) || !park(self, reason, deadline)) {
                withdraw(self, sends);
                break;
            }
        }
        return self.outcome();
    }

    private @Nullable Waiter<T> claimReceiver() {
        for (Waiter<T> waiter = receivers; waiter != null; waiter = receivers) {
            receivers = waiter.removeFrom(waiter);
            if (waiter.claim()) return waiter;
        }
        return null;
    }

    /** Returns null once the channel is closed, even if {@link #close} has not woken every sender yet. */
    private @Nullable Waiter<T> claimSender() {
        return closed() ? null : claimAnySender();
    }

    private @Nullable Waiter<T> claimAnySender() {
        for (Waiter<T> waiter = senders; waiter != null; waiter = senders) {
            senders = waiter.removeFrom(waiter);
            if (waiter.claim()) return waiter;
        }
        return null;
    }

    private @Nullable Thread give(Waiter<T> receiver, @Nullable T value) {
        receiver.value = value;
        return release(receiver, Waiter.DONE);
    }

    /** A sender waits only while the buffer is full, so its value goes behind the others. */
    private @Nullable T takeFrom(Waiter<T> sender) {
        if (count == 0) return sender.value;
        T value = removeFirst();
        append(sender.value);
        return value;
    }

    private static @Nullable Thread release(Waiter<?> waiter, int outcome) {
        Thread thread = waiter.thread;
        waiter.setOutcome(outcome);
        return thread;
    }

    private boolean closed() {
        return closure != null;
    }

    private boolean hasRoom() {
        return count < buffer.length;
    }

    private void append(@Nullable T value) {
        int index = first + count++;
        buffer[index < buffer.length ? index : index - buffer.length] = value;
    }

    private @Nullable T removeFirst() {
        T value = buffer[first];
        buffer[first] = null;
        first = first + 1 == buffer.length ? 0 : first + 1;
        count--;
        return value;
    }
}
