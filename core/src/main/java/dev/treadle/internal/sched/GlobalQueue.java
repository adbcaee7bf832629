package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.sched.QueueListener.Place;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The unbounded FIFO that all Ps share. It takes what comes from outside, what yields, and what overflows a ring.
 *
 * <p>A server's platform threads push here for each request, and one that the kernel descheduled under a lock would stop every
 * M. So a push goes on a lock-free stack, the <i>inbox</i>, and an M takes a lone item from there without the lock. Whoever does
 * take the lock first moves the inbox to the back of the list, which keeps the order.
 *
 * <p>An item is counted after it is linked, and that atomic add is the producer's fence in {@link IdleSet}'s protocol. It stays
 * counted while it moves, so the queue never looks empty meanwhile.
 */
public final class GlobalQueue<T extends IntrusiveQueue.Node<T>> extends Padded implements RunQueue.Overflow<T> {
    private static final VarHandle INBOX = Handles.field(MethodHandles.lookup(), "inbox", IntrusiveQueue.Node.class);
    private static final VarHandle ARRIVED = Handles.field(MethodHandles.lookup(), "arrived", long.class);
    private static final VarHandle SERVED = Handles.field(MethodHandles.lookup(), "served", long.class);

    private final QueueListener<T> listener;
    private final SpinLock lock = new SpinLock();

    @GuardedBy("lock")
    private final IntrusiveQueue<T> items = new IntrusiveQueue<>();

    /** The newest item, linked to the older ones. */
    private volatile @Nullable T inbox;

    /** False only while the list is empty. Whoever finds it empty clears this. Written under the lock. */
    private volatile boolean hasBacklog;

    private volatile long arrived;
    private volatile long served;

    /** Until {@link #served} reaches this, the queue is overdue. Written by sysmon. */
    private volatile long overdueUntil;

    GlobalQueue(QueueListener<T> listener) {
        this.listener = listener;
        // Link each call site now, since that needs memory.
        var _ = replaceInbox(null, null);
        countArrivals(0);
        countServed(0);
    }

    /** Counts all that have left. */
    public long served() {
        return served;
    }

    /** Has the Ms come here for every other slice, until those that wait now have left, or a ring's worth. */
    public void markOverdue() {
        overdueUntil = served + Math.min(size(), RunQueue.CAPACITY);
    }

    boolean isOverdue() {
        return served < overdueUntil;
    }

    public int size() {
        long left = served; // Read first, so that a race can only make the queue seem longer.
        return (int) Math.max(arrived - left, 0);
    }

    /** The counts alone would hide an item while another, whose pusher has stalled, is taken before it is counted. */
    public boolean isEmpty() {
        return size() == 0 && inbox == null && !hasBacklog;
    }

    void push(T item) {
        if (Invariants.ON && item.next != null) Invariants.broken("a G is in one queue at most");
        listener.queued(item, Place.GLOBAL, 0);
        do {
            item.next = inbox;
        } while (!replaceInbox(item.next, item));
        countArrivals(1);
    }

    @Override
    public void pushAll(@Nullable T[] batch, int count) {
        T tail = null;
        for (int i = 0; i < count; i++) {
            T item = Objects.requireNonNull(batch[i]);
            listener.queued(item, Place.GLOBAL, 0);
            if (tail != null) tail.next = item;
            tail = item;
        }
        lock.lock();
        try {
            emptyInbox();
            noteBacklog();
            items.addChain(Objects.requireNonNull(batch[0]), Objects.requireNonNull(tail));
            countArrivals(count);
        } finally {
            lock.unlock();
        }
    }

    /** Empties a queue that the caller owns, and puts its items, in their order, before all others. */
    void pushFront(RunQueue<T> local) {
        lock.lock();
        try {
            emptyInbox();
            T item = local.pollNext();
            if (item == null) item = local.poll();
            for (T previous = null; item != null; previous = item, item = local.poll()) {
                listener.queued(item, Place.GLOBAL_FRONT, 0);
                noteBacklog();
                items.addAfter(previous, item);
                countArrivals(1);
            }
        } finally {
            lock.unlock();
        }
    }

    @Nullable
    T poll() {
        return take(null, 1);
    }

    /** Takes one P's share, and at most half a ring: returns the first, and moves the others into its empty ring. */
    @Nullable
    T pollBatch(RunQueue<T> local, int processors) {
        return take(local, Math.min(size() / processors + 1, local.capacity() / 2));
    }

    private @Nullable T take(@Nullable RunQueue<T> local, int most) {
        if (isEmpty()) return null;
        T newest = inbox;
        boolean hasInbox = newest != null && newest.next == null && !hasBacklog && replaceInbox(newest, null);
        // Between the look and the exchange it may have left, and come back on top of others.
        if (hasInbox && Objects.requireNonNull(newest).next == null) {
            countServed(1);
            return newest;
        }
        lock.lock();
        try {
            if (hasInbox) {
                noteBacklog();
                append(Objects.requireNonNull(newest));
            }
            emptyInbox();
            T first = items.poll();
            int count = first == null ? 0 : 1;
            for (; local != null && count < most && items.peek() != null; count++) {
                local.push(Objects.requireNonNull(items.poll()));
            }
            if (items.peek() == null) hasBacklog = false;
            countServed(count);
            return first;
        } finally {
            lock.unlock();
        }
    }

    List<T> list() {
        var copy = new ArrayList<T>(size());
        lock.lock();
        try {
            emptyInbox();
            items.copyTo(copy);
            if (copy.isEmpty()) hasBacklog = false; // An M may have won the inbox.
            return copy;
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private void emptyInbox() {
        T newest = inbox;
        if (newest != null) noteBacklog(); // First, or the next item could overtake these.
        while (newest != null && !replaceInbox(newest, null)) newest = inbox;
        if (newest != null) append(newest);
    }

    @GuardedBy("lock")
    private void noteBacklog() {
        if (!hasBacklog) hasBacklog = true;
    }

    /** Appends a stack to the list, oldest first. */
    @GuardedBy("lock")
    private void append(T newest) {
        T oldest = newest;
        T older = newest.next;
        newest.next = null;
        while (older != null) {
            T rest = older.next;
            older.next = oldest;
            oldest = older;
            older = rest;
        }
        items.addChain(oldest, newest);
    }

    private boolean replaceInbox(@Nullable T expected, @Nullable T newest) {
        return INBOX.compareAndSet(this, expected, newest);
    }

    private void countArrivals(long count) {
        var _ = (long) ARRIVED.getAndAdd(this, count);
    }

    private void countServed(long count) {
        var _ = (long) SERVED.getAndAdd(this, count);
    }
}
