package dev.treadle.sync;

import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.Headroom;
import dev.treadle.internal.jdk.SpinLock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * One generation of a pool's items (X9). Go pins a goroutine to its P to use the private slot without atomics. Here the P
 * can go at any instruction, so taking is one atomic swap. Putting is a plain store: a race there only drops an item.
 */
final class Shelves<T> {
    private final Shelf<T>[] shelves;

    /** The count is a power of two. */
    @SuppressWarnings("unchecked")
    Shelves(int count) {
        shelves = (Shelf<T>[]) new Shelf<?>[count];
        for (int i = 0; i < count; i++) shelves[i] = new Shelf<>();
    }

    void put(int place, T item) {
        at(place).put(item);
    }

    /** Leaves the other places their private items. */
    @Nullable
    T take(int place) {
        T item = at(place).takePrivate();
        for (int i = 0; item == null && i < shelves.length; i++)
            item = at(place + i).takeShared(i == 0);
        return item;
    }

    @Nullable
    T takeAny(int place) {
        T item = take(place);
        for (int i = 1; item == null && i < shelves.length; i++)
            item = at(place + i).takePrivate();
        return item;
    }

    private Shelf<T> at(int place) {
        return shelves[place & (shelves.length - 1)];
    }

    /** The padding keeps two Ps' slots out of one cache line. */
    @SuppressWarnings("UnusedVariable")
    private static final class Shelf<T> extends SpinLock {
        private static final VarHandle PRIVATE = Handles.field(MethodHandles.lookup(), "privateItem", Object.class);

        private long pad0, pad1, pad2, pad3, pad4, pad5, pad6, pad7, pad8, pad9, pad10, pad11, pad12, pad13;
        private volatile @Nullable T privateItem;
        // Guarded by the lock.
        private final ArrayDeque<T> shared = new ArrayDeque<>(0);

        void put(T item) {
            if (privateItem == null) PRIVATE.setRelease(this, item);
            else putShared(item);
        }

        @SuppressWarnings("unchecked")
        @Nullable
        T takePrivate() {
            return privateItem == null ? null : (T) PRIVATE.getAndSet(this, (Object) null);
        }

        @Nullable
        T takeShared(boolean newest) {
            Headroom.toFinish();
            lock();
            T item = newest ? shared.pollLast() : shared.pollFirst();
            unlock();
            return item;
        }

        private void putShared(T item) {
            Headroom.toFinish();
            lock();
            try {
                shared.addLast(item);
            } catch (OutOfMemoryError e) {
                shared.clear(); // A deque that failed to grow is unusable.
            } finally {
                unlock();
            }
        }
    }
}
