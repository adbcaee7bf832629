package dev.treadle.internal.sync;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.ShardIndex;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * One generation of a pool's items: a locked shard for each P, and private slots that need no atomic operations.
 *
 * <p>Go pins a goroutine to its P while it uses a private slot. Here a goroutine can lose its P at any instruction, but
 * not its OS thread, since nothing in this class unmounts. So a slot belongs to an OS thread, and a thread whose index
 * is taken by another uses only the shards.
 */
public final class PoolShards<T> {
    private static final int SLOTS_PER_SHARD = 4;

    // Both lengths are powers of two.
    private final Shard<T>[] shards;

    /** Written racily: a slot that is overwritten only drops its item. */
    private final @Nullable Slot<T>[] slots;

    @SuppressWarnings("unchecked")
    public PoolShards() {
        shards = (Shard<T>[]) new Shard<?>[ShardIndex.places()];
        for (int i = 0; i < shards.length; i++) shards[i] = new Shard<>();
        slots = (Slot<T>[]) new Slot<?>[SLOTS_PER_SHARD * shards.length];
    }

    @SuppressWarnings("ReferenceEquality")
    public void put(T item) {
        long thread = VirtualThreads.currentCarrier().threadId();
        int index = (int) thread & (slots.length - 1);
        Slot<T> slot = slots[index];
        if (slot == null) {
            slots[index] = new Slot<>(thread, item);
        } else if (slot.thread == thread && !slot.full) {
            // Skip a needless store: its GC barrier writes a cache line that all Ps share.
            if (slot.item != item) slot.item = item;
            slot.full = true;
        } else {
            shards[ShardIndex.place() & (shards.length - 1)].put(item);
        }
    }

    public @Nullable T take() {
        long thread = VirtualThreads.currentCarrier().threadId();
        Slot<T> slot = slots[(int) thread & (slots.length - 1)];
        if (slot == null || slot.thread != thread || !slot.full) return takeShared();
        slot.full = false;
        return slot.item;
    }

    private @Nullable T takeShared() {
        int place = ShardIndex.place();
        T item = null;
        for (int i = 0; item == null && i < shards.length; i++) {
            item = shards[(place + i) & (shards.length - 1)].take(i == 0);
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

    private static final class Shard<T> extends SpinLock {
        @GuardedBy("this")
        private final ArrayDeque<T> items = new ArrayDeque<>(0);

        @Nullable
        T take(boolean newest) {
            StackGuard.toFinish();
            lock();
            try {
                return newest ? items.pollLast() : items.pollFirst();
            } finally {
                unlock();
            }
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
