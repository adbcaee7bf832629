package dev.treadle.internal.sched;

import org.jspecify.annotations.Nullable;

/** A FIFO linked through the Gs themselves, so that queueing cannot run out of memory. Not thread-safe. */
final class IntrusiveQueue {
    private @Nullable Routine first;
    private @Nullable Routine last;

    @Nullable
    Routine peek() {
        return first;
    }

    void addLast(Routine routine) {
        if (last == null) first = routine;
        else last.next = routine;
        last = routine;
    }

    void addFirst(Routine routine) {
        routine.next = first;
        if (first == null) last = routine;
        first = routine;
    }

    /** Adds it first if {@code previous} is null. */
    void addAfter(@Nullable Routine previous, Routine routine) {
        if (previous == null) {
            addFirst(routine);
            return;
        }
        routine.next = previous.next;
        previous.next = routine;
        if (routine.next == null) last = routine;
    }

    /** Appends Gs that are linked already. */
    void addChain(Routine head, Routine tail) {
        addLast(head);
        last = tail;
    }

    @Nullable
    Routine poll() {
        Routine routine = first;
        if (routine != null) unlink(null, routine);
        return routine;
    }

    /** Walks the whole list. */
    @Nullable
    Routine pollLast() {
        Routine previous = null;
        for (Routine routine = first; routine != null && routine.next != null; routine = routine.next)
            previous = routine;
        Routine routine = last;
        if (routine != null) unlink(previous, routine);
        return routine;
    }

    private void unlink(@Nullable Routine previous, Routine routine) {
        if (previous == null) first = routine.next;
        else previous.next = routine.next;
        if (routine.next == null) last = previous;
        routine.next = null;
    }
}
