package dev.treadle.internal.sync;

import dev.treadle.internal.sched.ShardIndex;
import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * A count of readers for each P, each on a cache line of its own. Only the sum means anything, since a reader may unlock on
 * another P. While the cells are closed they take no readers. {@link RWMutexCore} opens and closes them under its lock.
 */
class ReaderCells {
    private static final int CLOSED = -1;
    /** Ints in 128 bytes, since cores fetch cache lines in pairs. The first stride is left to the array's header. */
    private static final int STRIDE = 32;

    private static final int MOST_CELLS = 64;
    /** Keeps the sum far below the limit of readers. */
    private static final int MOST_IN_CELL = 1 << 12;

    private static volatile boolean prepared;

    private final int mask = Math.min(ShardIndex.places(), MOST_CELLS) - 1;
    private final AtomicIntegerArray cells = new AtomicIntegerArray((mask + 2) * STRIDE);

    ReaderCells() {
        var _ = close();
    }

    /** Links the calls below, which readers make where they must not fail. */
    static void prepare() {
        if (prepared) return;
        var sample = new ReaderCells();
        sample.open();
        prepared = sample.tryAdd() && sample.tryRemove();
    }

    int size() {
        return mask + 1;
    }

    /** A model checker overrides it, since its threads have other ids in each run. */
    int place() {
        return ShardIndex.place();
    }

    boolean tryAdd() {
        int index = indexOf(place());
        int count = cells.get(index);
        return count != CLOSED && count < MOST_IN_CELL && cells.compareAndSet(index, count, count + 1);
    }

    boolean tryRemove() {
        int index = indexOf(place());
        int count = cells.get(index);
        return count > 0 && cells.compareAndSet(index, count, count - 1);
    }

    void open() {
        for (int cell = 0; cell <= mask; cell++) cells.setRelease(indexOf(cell), 0);
    }

    /** Returns the readers that were in the cells, which the caller must now count. */
    final int close() {
        int sum = 0;
        for (int cell = 0; cell <= mask; cell++) sum += cells.getAndSet(indexOf(cell), CLOSED);
        return sum;
    }

    int sum() {
        int sum = 0;
        for (int cell = 0; cell <= mask; cell++) sum += Math.max(cells.get(indexOf(cell)), 0);
        return sum;
    }

    private int indexOf(int place) {
        return ((place & mask) + 1) * STRIDE;
    }
}
