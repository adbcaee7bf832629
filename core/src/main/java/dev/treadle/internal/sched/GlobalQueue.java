package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.sched.QueueListener.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The unbounded FIFO that all Ps share. It takes what comes from outside, what yields, and what overflows a ring. */
public final class GlobalQueue<T extends IntrusiveQueue.Node<T>> extends Padded implements RunQueue.Overflow<T> {
    private final QueueListener<T> listener;
    private final SpinLock lock = new SpinLock();

    @GuardedBy("lock")
    private final IntrusiveQueue<T> items = new IntrusiveQueue<>();

    /** Written under the lock. That volatile write is the producer's fence in {@link IdleSet}'s protocol. */
    private volatile int size;

    /** Counts all that have left. Written under the lock, and read racily. */
    private long served;

    /** Until {@link #served} reaches this, the queue is overdue. Written by sysmon. */
    private volatile long overdueUntil;

    GlobalQueue(QueueListener<T> listener) {
        this.listener = listener;
    }

    public long served() {
        return served;
    }

    /** Has the Ms come here for every other slice, until those that wait now have left, or a ring's worth. */
    public void markOverdue() {
        overdueUntil = served + Math.min(size, RunQueue.CAPACITY);
    }

    boolean isOverdue() {
        return served < overdueUntil;
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    void push(T item) {
        push(item, Cause.NONE);
    }

    void push(T item, Cause cause) {
        listener.queuedGlobally(item, Place.GLOBAL, cause);
        lock.lock();
        try {
            items.addLast(item);
            grow(1);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void pushAll(@Nullable T[] batch, int count) {
        T tail = null;
        for (int i = 0; i < count; i++) {
            T item = Objects.requireNonNull(batch[i]);
            listener.queuedGlobally(item, Place.GLOBAL, Cause.OVERFLOW);
            if (tail != null) tail.next = item;
            tail = item;
        }
        lock.lock();
        try {
            items.addChain(Objects.requireNonNull(batch[0]), Objects.requireNonNull(tail));
            grow(count);
        } finally {
            lock.unlock();
        }
    }

    /** Empties a queue that the caller owns, and puts its items, in their order, before all others. */
    void pushFront(RunQueue<T> local, Cause cause) {
        lock.lock();
        try {
            T item = local.pollNext();
            if (item == null) item = local.poll();
            for (T previous = null; item != null; previous = item, item = local.poll()) {
                listener.queuedGlobally(item, Place.GLOBAL_FRONT, cause);
                items.addAfter(previous, item);
                grow(1);
            }
        } finally {
            lock.unlock();
        }
    }

    @Nullable
    T poll() {
        if (isEmpty()) return null;
        lock.lock();
        try {
            T item = items.poll();
            if (item != null) grow(-1);
            return item;
        } finally {
            lock.unlock();
        }
    }

    /** Takes one P's share, and at most half a ring: returns the first, and moves the others into its empty ring. */
    @Nullable
    T pollBatch(RunQueue<T> local, int processors) {
        if (isEmpty()) return null;
        lock.lock();
        try {
            int count = Math.min(Math.min(size, size / processors + 1), local.capacity() / 2);
            T first = items.poll();
            for (int i = 1; i < count; i++) local.push(Objects.requireNonNull(items.poll()));
            grow(-count);
            return first;
        } finally {
            lock.unlock();
        }
    }

    List<T> list() {
        var copy = new ArrayList<T>(size);
        lock.lock();
        try {
            items.copyTo(copy);
            return copy;
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void grow(int change) {
        if (change < 0) served -= change;
        size += change;
    }
}
