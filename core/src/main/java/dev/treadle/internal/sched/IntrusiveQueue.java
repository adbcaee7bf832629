package dev.treadle.internal.sched;

import dev.treadle.internal.config.Invariants;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A FIFO linked through its items, so that queueing cannot run out of memory. It is not thread-safe. */
final class IntrusiveQueue<T extends IntrusiveQueue.Node<T>> {
    /** An item, which is in one such list at most. The link belongs to whoever owns that list. */
    abstract static class Node<T extends Node<T>> {
        @Nullable
        T next;
    }

    private @Nullable T first;
    private @Nullable T last;

    void addLast(T item) {
        if (Invariants.ON && (item.next != null || item.equals(last))) Invariants.broken("a G is in one queue at most");
        addChain(item, item);
    }

    /** Appends items that are linked already. */
    void addChain(T head, T tail) {
        if (last == null) first = head;
        else last.next = head;
        last = tail;
    }

    /** Adds it first if {@code previous} is null. */
    void addAfter(@Nullable T previous, T item) {
        item.next = previous == null ? first : previous.next;
        if (previous == null) first = item;
        else previous.next = item;
        if (item.next == null) last = item;
    }

    @Nullable
    T poll() {
        T item = first;
        if (item != null) unlink(null, item);
        return item;
    }

    @Nullable
    T peek() {
        return first;
    }

    /** Walks the whole list. */
    @Nullable
    T pollLast() {
        T item = last;
        if (item != null) remove(item, Integer.MAX_VALUE);
        return item;
    }

    /** Tells whether it has found the item among the first so many. */
    boolean remove(T wanted, int most) {
        T previous = null;
        int left = most;
        for (T item = first; item != null && left-- > 0; previous = item, item = item.next) {
            if (!item.equals(wanted)) continue;
            unlink(previous, item);
            return true;
        }
        return false;
    }

    void copyTo(List<T> copy) {
        for (T item = first; item != null; item = item.next) copy.add(item);
    }

    private void unlink(@Nullable T previous, T item) {
        if (previous == null) first = item.next;
        else previous.next = item.next;
        if (item.next == null) last = previous;
        item.next = null;
    }
}
