package dev.treadle.internal.sched;
import dev.treadle.internal.trace.Regions;

import dev.treadle.internal.jdk.SpinLock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The unbounded, locked FIFO that all Ps share (Q1). */
final class GlobalQueue extends Padded implements RunQueue.Overflow<Routine> {
    private final SpinLock lock = new SpinLock();
    // Guarded by lock.
    private final IntrusiveQueue routines = new IntrusiveQueue();
    // Written under lock. The volatile write is the producer's fence in IdleSet's protocol.
    private volatile int size;

    /** Counts all that have left. Written under lock, and read racily. */
    private long served;

    /** Until {@link #served} reaches this, the queue is overdue. Written by sysmon. */
    private volatile long overdueUntil;

    long served() {
        return served;
    }

    /** Has the Ms come here for every other slice, until this many more have left. */
    void markOverdue(int count) {
        overdueUntil = served + count;
    }

    boolean isOverdue() {
        return served < overdueUntil;
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void push(Routine routine) {
        Regions.queuedGlobally(routine, false);
        lock.lock();
        routines.addLast(routine);
        grow(1);
        lock.unlock();
    }

    @Override
    public void pushAll(@Nullable Routine[] batch, int count) {
        for (int i = 1; i < count; i++) Objects.requireNonNull(batch[i - 1]).next = batch[i];
        for (int i = 0; i < count && Regions.isOn(); i++)
            Regions.queuedGlobally(Objects.requireNonNull(batch[i]), false);
        Routine head = Objects.requireNonNull(batch[0]);
        Routine tail = Objects.requireNonNull(batch[count - 1]);
        lock.lock();
        routines.addChain(head, tail);
        grow(count);
        lock.unlock();
    }

    /** Empties a queue that the caller owns, and puts its goroutines, in their order, before all others (P7). */
    void pushFront(RunQueue<Routine> local) {
        lock.lock();
        Routine previous = null;
        Routine routine = local.pollNext();
        if (routine == null) routine = local.poll();
        for (; routine != null; previous = routine, routine = local.poll()) {
            Regions.queuedGlobally(routine, true);
            routines.addAfter(previous, routine);
            grow(1);
        }
        lock.unlock();
    }

    @Nullable
    Routine poll() {
        if (isEmpty()) return null;
        lock.lock();
        Routine routine = routines.poll();
        if (routine != null) grow(-1);
        lock.unlock();
        return routine;
    }

    /** Takes one P's share (Q5): returns the first, and moves the others into its ring, which is empty. */
    @Nullable
    Routine pollBatch(RunQueue<Routine> local, int processors) {
        if (isEmpty()) return null;
        lock.lock();
        int count = Math.min(Math.min(size, size / processors + 1), local.capacity() / 2);
        Routine first = routines.poll();
        for (int i = 1; i < count; i++) local.push(Objects.requireNonNull(routines.poll()));
        grow(-count);
        lock.unlock();
        return first;
    }

    List<Routine> list() {
        var copy = new ArrayList<Routine>(size);
        lock.lock();
        try {
            for (Routine routine = routines.peek(); routine != null; routine = routine.next) copy.add(routine);
            return copy;
        } finally {
            lock.unlock();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under lock.
    private void grow(int change) {
        if (change < 0) served -= change;
        size += change;
    }
}
