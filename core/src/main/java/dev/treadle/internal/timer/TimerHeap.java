package dev.treadle.internal.timer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One P's timers, in a 4-ary min-heap. It has a lock because other Ps run its due timers too. */
public final class TimerHeap {
    private static final int ARITY = 4;
    private static final int LEAST_CAPACITY = 16;

    private final SpinLock lock = new SpinLock();
    // An estimate, since cancelling takes no lock. Each purge makes it right again.
    private final AtomicInteger cancelled = new AtomicInteger();

    // The deadlines have an array of their own, so that sifting reads no timer object.
    @GuardedBy("lock")
    private long[] deadlines = new long[LEAST_CAPACITY];

    @GuardedBy("lock")
    private @Nullable Timer[] timers = new Timer[LEAST_CAPACITY];

    /** Written under the lock. Statistics and the decision to purge read it without. */
    private int size;

    @GuardedBy("lock")
    private boolean retired;

    // Written under the lock. Volatile, so that an M that goes idle and then reads it cannot miss a new timer.
    private volatile long earliest = Clock.NEVER;

    public long earliest() {
        return earliest;
    }

    /** Counts cancelled entries that are still in the heap too. */
    public int size() {
        return size;
    }

    /** Tells whether any timer is still to fire. */
    public boolean hasLive() {
        lock.lock();
        try {
            for (int i = 0; i < size; i++) {
                Timer timer = timers[i];
                if (timer != null && !timer.isDone()) return true;
            }
            return false;
        } finally {
            lock.unlock();
        }
    }

    /** Returns false if the heap's P has been removed. */
    public boolean add(Timer timer) {
        lock.lock();
        try {
            if (retired) return false;
            if (needsPurge()) purge();
            if (size == timers.length) resize(size * 2);
            timer.heap = this;
            if (timer.isDone()) return true; // No heap has counted it as cancelled, so no purge would come for it.
            siftUp(size++, timer);
            publishEarliest();
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Runs a batch of the timers that are due at {@code now}, outside the lock. Returns how many: 0 only if none is due. */
    public int runDue(long now, TimerBatch batch) {
        int ran = 0;
        while (ran == 0 && earliest <= now) {
            lock.lock();
            try {
                while (size > 0 && deadlines[0] <= now && !batch.isFull()) batch.add(removeFirst());
                publishEarliest();
            } finally {
                lock.unlock();
            }
            ran = batch.run(this);
        }
        return ran;
    }

    /** Drops cancelled entries once they exceed a quarter of the heap. */
    public void purgeIfNeeded() {
        if (!needsPurge()) return;
        lock.lock();
        try {
            purge();
        } finally {
            lock.unlock();
        }
    }

    /** For a P that is removed: moves every timer to {@code heir}, which is never retired, and accepts no more. */
    public void retireInto(TimerHeap heir) {
        lock.lock();
        try {
            retired = true;
            for (; size > 0; size--) {
                Timer timer = timerAt(size - 1);
                if (!timer.isDone()) heir.add(timer);
                timers[size - 1] = null;
            }
            publishEarliest();
        } finally {
            lock.unlock();
        }
    }

    /** Cancels every timer. */
    public void clear() {
        for (Timer timer = poll(); timer != null; timer = poll()) {
            if (timer.takeAction() instanceof Timer.Owed owed) owed.dropped();
        }
    }

    void noteCancelled() {
        cancelled.incrementAndGet();
    }

    void noteDropped() {
        cancelled.decrementAndGet();
    }

    private boolean needsPurge() {
        return cancelled.get() > size / 4;
    }

    private @Nullable Timer poll() {
        lock.lock();
        try {
            Timer first = size == 0 ? null : removeFirst();
            publishEarliest();
            return first;
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private Timer removeFirst() {
        Timer first = timerAt(0);
        Timer last = timerAt(--size);
        timers[size] = null;
        if (size > 0) siftDown(0, last, deadlines[size]);
        return first;
    }

    @GuardedBy("lock")
    private void purge() {
        cancelled.set(0);
        int kept = 0;
        for (int i = 0; i < size; i++) {
            Timer timer = timerAt(i);
            if (!timer.isDone()) put(kept++, timer, deadlines[i]);
        }
        Arrays.fill(timers, kept, size, null);
        size = kept;
        if (size > 1) {
            for (int i = (size - 2) / ARITY; i >= 0; i--) siftDown(i, timerAt(i), deadlines[i]);
        }
        publishEarliest();
        if (timers.length > LEAST_CAPACITY && size < timers.length / 8) resize(Math.max(size * 2, LEAST_CAPACITY));
    }

    @GuardedBy("lock")
    private void resize(int capacity) {
        // Both copies come first, so that running out of memory changes nothing.
        long[] newDeadlines = Arrays.copyOf(deadlines, capacity);
        timers = Arrays.copyOf(timers, capacity);
        deadlines = newDeadlines;
    }

    @GuardedBy("lock")
    private void siftUp(int index, Timer timer) {
        while (index > 0) {
            int parent = (index - 1) / ARITY;
            if (deadlines[parent] <= timer.deadline) break;
            put(index, timers[parent], deadlines[parent]);
            index = parent;
        }
        put(index, timer, timer.deadline);
    }

    @GuardedBy("lock")
    private void siftDown(int index, Timer timer, long deadline) {
        for (int first = index * ARITY + 1; first < size; first = index * ARITY + 1) {
            int least = first;
            if (first + ARITY <= size) {
                least = earlier(earlier(first, first + 1), earlier(first + 2, first + 3));
            } else {
                for (int child = first + 1; child < size; child++) least = earlier(least, child);
            }
            if (deadlines[least] >= deadline) break;
            put(index, timers[least], deadlines[least]);
            index = least;
        }
        put(index, timer, deadline);
    }

    /** Takes no branch, which could not be predicted. Deadlines are never negative, so the difference fits. */
    @GuardedBy("lock")
    private int earlier(int left, int right) {
        return left + ((right - left) & (int) ((deadlines[right] - deadlines[left]) >> 63));
    }

    @GuardedBy("lock")
    private void put(int index, @Nullable Timer timer, long deadline) {
        timers[index] = timer;
        deadlines[index] = deadline;
    }

    @GuardedBy("lock")
    private Timer timerAt(int index) {
        return Objects.requireNonNull(timers[index]);
    }

    @GuardedBy("lock")
    private void publishEarliest() {
        long first = size == 0 ? Clock.NEVER : deadlines[0];
        if (first != earliest) earliest = first;
    }
}
