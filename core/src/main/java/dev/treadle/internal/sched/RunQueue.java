package dev.treadle.internal.sched;

import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.sched.QueueListener.Place;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A P's own queue: a lock-free ring, and the <i>runnext</i> slot, which goes first and keeps a woken goroutine close to
 * its waker. Only the P's owner has this type. Everyone else has a {@link RemoteQueue}.
 *
 * <p>Only the P's owner writes slots and the tail. Anyone takes from the head: it reads the slots first, and a
 * compare-and-set of the head then proves that they were not taken, and so not overwritten, meanwhile. What a loser read
 * may be stale, and is dropped. Indices only grow, and wrap after 2<sup>32</sup>.
 *
 * @param <T> goroutines, or plain values in a model
 */
public final class RunQueue<T> extends Padded implements RemoteQueue<T> {
    /** As in Go. */
    static final int CAPACITY = 256;

    private static final VarHandle HEAD = Handles.field(MethodHandles.lookup(), "head", int.class);
    private static final VarHandle TAIL = Handles.field(MethodHandles.lookup(), "tail", int.class);
    private static final VarHandle NEXT = Handles.field(MethodHandles.lookup(), "next", Object.class);

    /** Where the older half of a full ring goes. */
    interface Overflow<T> {
        void pushAll(@Nullable T[] batch, int count);
    }

    private final @Nullable T[] slots;
    private final int mask;
    private final Overflow<T> overflow;
    private final QueueListener<T> listener;
    private final int id;

    // Owner only.
    private final @Nullable T[] spill;
    private int wipedAt;

    private volatile int head;
    private volatile int tail;
    private volatile @Nullable T next;

    /** The capacity is a power of two, and the id is the P's. */
    RunQueue(int id, int capacity, IntFunction<@Nullable T[]> arrays, Overflow<T> overflow, QueueListener<T> listener) {
        this.id = id;
        this.listener = listener;
        this.slots = arrays.apply(capacity);
        this.spill = arrays.apply(capacity / 2 + 1);
        this.mask = capacity - 1;
        this.overflow = overflow;
    }

    int capacity() {
        return slots.length;
    }

    /** Appends to the ring. */
    void push(T item) {
        while (true) {
            int first = head;
            int end = tail;
            if (end - first < slots.length) {
                listener.queued(item, Place.RING, id);
                slots[end & mask] = item;
                TAIL.setRelease(this, end + 1); // A thief that reads this tail also sees the slot.
                return;
            }
            if (spillHalf(first, item)) return;
        }
    }

    /** Takes runnext, whose occupant goes to the ring's tail. */
    @SuppressWarnings("unchecked")
    void pushNext(T item) {
        listener.queued(item, Place.RUNNEXT, id);
        T displaced = (T) NEXT.getAndSet(this, item);
        if (displaced != null) push(displaced);
    }

    /** Takes runnext if it is free. A caller that may have lost the P checks afterwards, and retracts if it has. */
    boolean offerNext(T item) {
        if (next != null) return false;
        listener.queued(item, Place.RUNNEXT, id);
        return NEXT.compareAndSet(this, (Object) null, item);
    }

    @Override
    public @Nullable T peekNext() {
        return next;
    }

    @Override
    public boolean takeNext(T expected) {
        return NEXT.compareAndSet(this, expected, (Object) null);
    }

    @Nullable
    T pollNext() {
        T item = next;
        return item != null && takeNext(item) ? item : null;
    }

    /** Takes the oldest in the ring. */
    @Nullable
    T poll() {
        while (true) {
            int first = head;
            if (first == tail) return null;
            T item = slots[first & mask];
            if (HEAD.compareAndSet(this, first, first + 1)) {
                slots[first & mask] = null;
                return item;
            }
        }
    }

    /** Takes the older half, rounded up, and returns the newest of those. The others keep their order. */
    @Override
    public @Nullable T stealInto(RunQueue<T> own) {
        int end = own.tail;
        if (Invariants.ON && own.head != end) Invariants.broken("a thief's ring is empty");
        while (true) {
            int first = head;
            int available = tail - first;
            int count = available - available / 2;
            if (count == 0) return null;
            if (count > slots.length / 2) continue; // No theft is larger, so the head was stale when the tail was read.
            for (int i = 0; i < count; i++) own.slots[(end + i) & mask] = slots[(first + i) & mask];
            own.wipedAt = end - 1;
            if (HEAD.compareAndSet(this, first, first + count)) return own.publishStolen(count, id);
        }
    }

    private @Nullable T publishStolen(int count, int victim) {
        int end = tail;
        for (int i = 0; i < count; i++) {
            T item = slots[(end + i) & mask];
            if (item != null) listener.stolen(item, id, victim, i == count - 1);
        }
        int newest = (end + count - 1) & mask;
        T item = slots[newest];
        slots[newest] = null;
        if (count > 1) TAIL.setRelease(this, end + count - 1);
        return item;
    }

    @Override
    public int size() {
        int first = head;
        return Math.min(tail - first, slots.length);
    }

    /**
     * The owner may move an item from runnext to the ring and then take the new runnext between our reads, which
     * would both see nothing; but that moves the tail.
     */
    @Override
    public boolean isEmpty() {
        while (true) {
            int first = head;
            int end = tail;
            boolean hasNext = next != null;
            if (end == tail) return first == end && !hasNext;
        }
    }

    /** For an empty ring. Thieves cannot clear what they take, which would keep dead goroutines alive. */
    void wipe() {
        if (wipedAt == tail) return;
        wipedAt = tail;
        Arrays.fill(slots, null);
    }

    /**
     * Anyone. Clears what thieves have left behind in a ring that may never be wiped.
     *
     * @param hold succeeds only for an item that is in no queue, and keeps it out of them until {@code release}
     */
    void dropStale(Predicate<T> hold, Consumer<T> release) {
        VarHandle slot = MethodHandles.arrayElementVarHandle(Object[].class);
        for (int i = 0; i < slots.length; i++) {
            T item = slots[i];
            if (item == null || !hold.test(item)) continue;
            var _ = slot.compareAndSet(slots, i, item, (Object) null);
            release.accept(item);
        }
    }

    @Override
    public void forEach(Consumer<T> action) {
        T item = next;
        if (item != null) action.accept(item);
        int first = head;
        for (int i = 0, count = size(); i < count; i++) {
            item = slots[(first + i) & mask];
            if (item != null) action.accept(item);
        }
    }

    private boolean spillHalf(int first, T incoming) {
        int half = slots.length / 2;
        if (!HEAD.compareAndSet(this, first, first + half)) return false;
        for (int i = 0; i < half; i++) spill[i] = slots[(first + i) & mask];
        spill[half] = incoming;
        overflow.pushAll(spill, half + 1);
        Arrays.fill(spill, null);
        return true;
    }
}
