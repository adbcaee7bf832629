package dev.treadle.sync;

import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Locality;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * One generation of a pool's items (X9): a shelf for each P, and private slots that need no atomics.
 *
 * <p>Go pins a goroutine to its P for those. Here the P can go at any instruction, but the OS thread cannot, since nothing
 * in this class unmounts. So a slot belongs to a thread, and a thread that finds its place taken has none.
 */
final class PoolShards<T> {
    private static final int SLOTS_PER_SHELF = 4;

    // Both lengths are powers of two.
    private final Shelf<T>[] shelves;

    /** Written racily: a slot that is overwritten only drops its item. */
    private final @Nullable Slot<T>[] slots;

    @SuppressWarnings("unchecked")
    PoolShards() {
        shelves = (Shelf<T>[]) new Shelf<?>[Locality.places()];
        for (int i = 0; i < shelves.length; i++) shelves[i] = new Shelf<>();
        slots = (Slot<T>[]) new Slot<?>[SLOTS_PER_SHELF * shelves.length];
    }

    @SuppressWarnings("ReferenceEquality")
    void put(T item) {
        long thread = VirtualThreads.currentCarrier().threadId();
        int index = (int) thread & (slots.length - 1);
        Slot<T> slot = slots[index];
        if (slot == null) {
            slots[index] = new Slot<>(thread, item);
        } else if (slot.thread == thread && !slot.full) {
            if (slot.item != item) slot.item = item; // The collector's barrier would write a line that all Ps share.
            slot.full = true;
        } else {
            shelves[Locality.place() & (shelves.length - 1)].put(item);
        }
    }

    @Nullable
    T take() {
        long thread = VirtualThreads.currentCarrier().threadId();
        Slot<T> slot = slots[(int) thread & (slots.length - 1)];
        if (slot == null || slot.thread != thread || !slot.full) return takeShared();
        slot.full = false;
        return slot.item;
    }

    private @Nullable T takeShared() {
        int place = Locality.place();
        T item = null;
        for (int i = 0; item == null && i < shelves.length; i++) {
            item = shelves[(place + i) & (shelves.length - 1)].take(i == 0);
        }
        return item;
    }

    /** The padding keeps two threads' slots out of one cache line. */
    @SuppressWarnings("UnusedVariable")
    private static final class Slot<T> {
        final long thread;
        private long pad0, pad1, pad2, pad3, pad4, pad5, pad6, pad7, pad8, pad9, pad10, pad11, pad12, pad13;
        T item;
        boolean full = true;

        Slot(long thread, T item) {
            this.thread = thread;
            this.item = item;
        }
    }

    private static final class Shelf<T> extends SpinLock {
        // Guarded by the lock.
        private final ArrayDeque<T> items = new ArrayDeque<>(0);

        @Nullable
        T take(boolean newest) {
            StackGuard.toFinish();
            lock();
            T item = newest ? items.pollLast() : items.pollFirst();
            unlock();
            return item;
        }

        void put(T item) {
            StackGuard.toFinish();
            lock();
            try {
                items.addLast(item);
            } catch (OutOfMemoryError e) {
                while (items.pollFirst() != null) {} // A deque that failed to grow looks empty, even to clear().
            } finally {
                unlock();
            }
        }
    }
}
