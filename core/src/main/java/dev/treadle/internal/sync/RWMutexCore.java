package dev.treadle.internal.sync;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.sched.ShardIndex;
import dev.treadle.internal.sched.WaitReason;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The protocol of the read-write lock. Writers first take a mutex, so only one at a time deals with the readers.
 *
 * <p>Whoever ends a phase grants the next before it wakes anyone: the last reader makes the waiting writer the holder, and
 * a writer counts in all waiting readers. The danger is such a step that misses a thread about to park. So {@link #PENDING}
 * and {@link #QUEUED} change only under the queue's lock, which a step that sees them takes too.
 *
 * <p>A reader adds itself to the count before it checks for a writer, since an atomic add never needs a retry. If there
 * is a writer, it subtracts itself again, so the count may be above zero while a writer holds the lock.
 *
 * <p>Readers that keep colliding would pass that count from core to core, so they {@link #SPREAD} over {@link ReaderCells}. The
 * count is then only a part of the sum, and may be negative. A writer gathers the cells into it before it announces itself, under
 * the queue's lock, and so does a reader that finds nothing to subtract from.
 */
public final class RWMutexCore {
    /** The readers are counted in the high half, where an unlock too many cannot reach the flags. */
    private static final long READER = 1L << 32;

    private static final int MOST_READERS = (1 << 29) - 1;

    /** A writer waits for the readers to leave. */
    private static final long PENDING = 1;

    private static final long WRITING = 2;
    /** Readers may be waiting for the writer to leave. */
    private static final long QUEUED = 4;

    private static final long FLAGS = PENDING | WRITING | QUEUED;
    /** The cells are open. It is never set together with one of the {@link #FLAGS}. */
    private static final long SPREAD = 8;

    /** Opening and closing a cell costs about as much as this many collisions. */
    private static final int COLLISIONS_PER_CELL = 4;

    private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", long.class);

    private final MutexCore writers = new MutexCore(WaitReason.RW_MUTEX_WRITE);
    private final WaitQueue readers = new WaitQueue();

    @GuardedBy("readers")
    private int queued;

    @GuardedBy("readers")
    private @Nullable Waiter<Void> writer;

    private volatile long state;

    /** Written once, under the queue's lock. */
    private volatile @Nullable ReaderCells cells;

    /** How often the count has changed under a reader, since the cells were last closed. It is a racy hint. */
    private int collisions;

    public RWMutexCore() {
        var _ = compareAndSet(getAndAdd(0), 0); // Links both call sites, since readers use one and writers the other.
        ReaderCells.prepare();
    }

    public boolean tryRead() {
        ReaderCells spread = cells;
        if (spread != null && spread.tryAdd()) return true;
        long before = state;
        long seen = getAndAdd(READER);
        if ((seen & FLAGS) == 0 && seen < MOST_READERS * READER) {
            if (seen != before && (seen & SPREAD) == 0) noteCollision(spread);
            return true;
        }
        removeReader();
        if ((seen & FLAGS) == 0) throw new IllegalStateException("sync: too many readers of RWMutex");
        return false;
    }

    public boolean hasWriter() {
        return (state & FLAGS) != 0;
    }

    public boolean awaitRead(boolean interruptible, long deadline) {
        Waiter<Void> self = Waiter.ofCaller();
        while (!enqueueReader(self)) {
            if (tryRead()) return true;
        }
        // The blocker is the writers' mutex, so that dumps show the writer as the lock's owner.
        WaitReason reason = WaitReason.RW_MUTEX_READ;
        if (interruptible && !WaitQueue.await(self, writers, reason, deadline, null) && withdrawReader(self))
            return false;
        WaitQueue.awaitUninterruptibly(self, writers, reason);
        return true;
    }

    public void unlockRead() {
        StackGuard.toFinish();
        ReaderCells spread = cells;
        if (spread != null && spread.tryRemove()) return;
        long left = removeReader();
        // While a writer holds the lock, the count is only of readers that are backing out.
        if (left >= 0 && (left & WRITING) == 0) return;
        if (isWritersTurn(getAndAdd(READER) + READER)) handToWriter();
        throw new IllegalMonitorStateException("sync: RUnlock of unlocked RWMutex");
    }

    /** Returns the state that it leaves. */
    @CanIgnoreReturnValue
    private long removeReader() {
        long left = getAndAdd(-READER) - READER;
        if (isWritersTurn(left)) handToWriter();
        // The reader may have been counted in a cell. By the time that is known, a writer may hold the lock.
        return left < 0 && (left & SPREAD) != 0 ? gather() & ~WRITING : left;
    }

    private static boolean isWritersTurn(long seen) {
        return (seen & ~QUEUED) == PENDING;
    }

    public boolean tryWrite() {
        long seen = state;
        if (((seen & SPREAD) != 0 ? gather() : seen) != 0 || !writers.tryLock()) return false;
        if (compareAndSet(0L, WRITING)) return true;
        writers.unlockUnguarded();
        return false;
    }

    public boolean awaitWrite(boolean interruptible, long deadline) {
        Waiter<Void> self = Waiter.ofCaller();
        if (!writers.tryLock() && !writers.contend(interruptible, deadline)) return false;
        if (!announceWriter(self)) return true;
        WaitReason reason = WaitReason.RW_MUTEX_WRITE;
        if (interruptible && !WaitQueue.await(self, this, reason, deadline, null) && endWriterPhase(PENDING))
            return false;
        WaitQueue.awaitUninterruptibly(self, this, reason);
        return true;
    }

    public void unlockWrite() {
        StackGuard.toFinish();
        if (compareAndSet(WRITING, 0L)) writers.unlockUnguarded();
        else if (!endWriterPhase(WRITING)) throw new IllegalMonitorStateException("sync: Unlock of unlocked RWMutex");
    }

    public String describe() {
        long seen = state;
        if ((seen & WRITING) != 0) return "locked";
        ReaderCells spread = cells;
        long count = (seen >> Integer.SIZE) + (spread == null ? 0 : spread.sum());
        if ((seen & PENDING) != 0) return "readers: " + count + ", writer waits";
        return count == 0 ? "unlocked" : "readers: " + count;
    }

    private void noteCollision(@Nullable ReaderCells known) {
        if (++collisions < COLLISIONS_PER_CELL * (known == null ? ShardIndex.places() : known.size())) return;
        collisions = 0;
        ReaderCells spare;
        try {
            spare = known != null ? known : new ReaderCells();
        } catch (OutOfMemoryError e) {
            return; // The caller holds the read lock, and so must not fail.
        }
        spread(spare);
    }

    /** Opens the cells, unless a writer has come. The spare ones serve if the lock has none yet. */
    void spread(ReaderCells spare) {
        if (!readers.tryLock()) return;
        try {
            ReaderCells spread = cells;
            if (spread == null) cells = spread = spare;
            long seen = state;
            if ((seen & (FLAGS | SPREAD)) == 0 && compareAndSet(seen, seen | SPREAD)) spread.open();
        } finally {
            readers.unlock();
        }
    }

    /** Returns the state at a moment when it counted every reader. */
    private long gather() {
        readers.lock();
        try {
            return gatherLocked();
        } finally {
            readers.unlock();
        }
    }

    @GuardedBy("readers")
    private long gatherLocked() {
        ReaderCells spread = cells;
        if (spread != null && (state & SPREAD) != 0) {
            var _ = getAndAdd(spread.close() * READER - SPREAD);
            collisions = 0;
        }
        return state;
    }

    private boolean enqueueReader(Waiter<Void> self) {
        readers.lock();
        try {
            long seen = state;
            while ((seen & FLAGS) != 0 && (seen & QUEUED) == 0 && !compareAndSet(seen, seen | QUEUED)) seen = state;
            if ((seen & FLAGS) == 0) return false;
            readers.addLast(self);
            queued++;
            return true;
        } finally {
            readers.unlock();
        }
    }

    private boolean withdrawReader(Waiter<Void> self) {
        readers.lock();
        try {
            boolean withdrawn = readers.remove(self);
            if (withdrawn) queued--;
            return withdrawn;
        } finally {
            readers.unlock();
        }
    }

    /** Takes the lock if no reader has it, and tells whether the writer must wait instead. */
    private boolean announceWriter(Waiter<Void> self) {
        if (compareAndSet(0L, WRITING)) return false;
        readers.lock();
        try {
            long seen = gatherLocked();
            while (!compareAndSet(seen, seen == 0 ? WRITING : seen | PENDING)) seen = state;
            if (seen != 0) writer = self;
            return seen != 0;
        } finally {
            readers.unlock();
        }
    }

    /**
     * Gives the lock to the waiting writer. If another reader has arrived meanwhile, that one does it as it backs out.
     */
    private void handToWriter() {
        Waiter<Void> next;
        readers.lock();
        try {
            long seen = state;
            if (!isWritersTurn(seen) || !compareAndSet(seen, WRITING | (seen & QUEUED))) return;
            next = writer;
            writer = null;
        } finally {
            readers.unlock();
        }
        if (next != null) next.wake(Waiter.DONE);
    }

    /** Ends the writer's phase, if it is in the one given, and admits the waiting readers. */
    private boolean endWriterPhase(long phase) {
        Waiter<Void> admitted;
        readers.lock();
        try {
            long seen = state;
            while ((seen & phase) != 0 && !compareAndSet(seen, (seen & ~FLAGS) + queued * READER)) seen = state;
            if ((seen & phase) == 0) return false;
            admitted = readers.removeAll();
            queued = 0;
            writer = null;
        } finally {
            readers.unlock();
        }
        WaitQueue.wakeAll(admitted);
        writers.unlockUnguarded();
        return true;
    }

    /** Linking a call site needs memory, and must not fail under the queue's lock. So all callers share this one. */
    private boolean compareAndSet(long expected, long next) {
        return STATE.compareAndSet(this, expected, next);
    }

    private long getAndAdd(long delta) {
        return (long) STATE.getAndAdd(this, delta);
    }
}
