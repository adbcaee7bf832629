package dev.treadle.sync;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.sched.WaitReason;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The protocol of the read-write lock (X5). Writers first pass a mutex, so one at most deals with the readers.
 *
 * <p>Whoever ends a phase grants the next before it wakes anyone: the last reader makes the waiting writer the holder, and
 * a writer counts in all waiting readers. The danger is such a step that misses a thread about to park. So {@link #PENDING}
 * and {@link #QUEUED} change only under the queue's lock, which a step that sees them takes too.
 *
 * <p>A reader counts itself in before it looks, since an add never has to be repeated. If it finds a writer it leaves again
 * like any other reader, so the count may be above zero while a writer holds the lock.
 */
final class RWMutexCore {
    /** The readers are counted in the high half, where an unlock too many cannot reach the flags. */
    private static final long READER = 1L << 32;

    private static final long FLAGS = READER - 1;
    private static final int MOST_READERS = (1 << 29) - 1;

    /** A writer waits for the readers to leave. */
    private static final long PENDING = 1;

    private static final long WRITING = 2;
    /** Readers may be waiting for the writer to leave. */
    private static final long QUEUED = 4;

    private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", long.class);

    private final MutexCore writers = new MutexCore(WaitReason.RW_MUTEX_WRITE);
    private final WaitQueue readers = new WaitQueue();

    // Guarded by the queue's lock.
    private int queued;
    private WaitQueue.@Nullable Node writer;

    private volatile long state;

    RWMutexCore() {
        var _ = compareAndSet(getAndAdd(0), 0); // Links both, since readers use one and writers the other.
    }

    boolean tryRead() {
        long seen = getAndAdd(READER);
        if ((seen & FLAGS) == 0 && seen < MOST_READERS * READER) return true;
        countOut();
        if ((seen & FLAGS) == 0) throw new IllegalStateException("sync: too many readers of RWMutex");
        return false;
    }

    boolean hasWriter() {
        return (state & FLAGS) != 0;
    }

    boolean awaitRead(boolean interruptible, long deadline) {
        var self = new WaitQueue.Node();
        while (!enqueueReader(self)) {
            if (tryRead()) return true;
        }
        // It waits for the writer, whom the mutex names as its owner.
        WaitReason reason = WaitReason.RW_MUTEX_READ;
        if (interruptible && !WaitQueue.await(self, writers, reason, deadline) && withdrawReader(self)) return false;
        WaitQueue.awaitUninterruptibly(self, writers, reason);
        return true;
    }

    void unlockRead() {
        StackGuard.toFinish();
        long left = countOut();
        // While a writer holds the lock, the count is only of readers that are backing out.
        if (left >= 0 && (left & WRITING) == 0) return;
        if (isWritersTurn(getAndAdd(READER) + READER)) handToWriter();
        throw new IllegalMonitorStateException("sync: RUnlock of unlocked RWMutex");
    }

    /** Returns the state that it leaves. */
    @CanIgnoreReturnValue
    private long countOut() {
        long left = getAndAdd(-READER) - READER;
        if (isWritersTurn(left)) handToWriter();
        return left;
    }

    private static boolean isWritersTurn(long seen) {
        return (seen & ~QUEUED) == PENDING;
    }

    boolean tryWrite() {
        if (state != 0 || !writers.tryLock()) return false;
        if (compareAndSet(0L, WRITING)) return true;
        writers.unlockSurely();
        return false;
    }

    boolean awaitWrite(boolean interruptible, long deadline) {
        var self = new WaitQueue.Node();
        if (!writers.tryLock() && !writers.contend(interruptible, deadline)) return false;
        if (!announceWriter(self)) return true;
        WaitReason reason = WaitReason.RW_MUTEX_WRITE;
        if (interruptible && !WaitQueue.await(self, this, reason, deadline) && leave(PENDING)) return false;
        WaitQueue.awaitUninterruptibly(self, this, reason);
        return true;
    }

    void unlockWrite() {
        StackGuard.toFinish();
        if (compareAndSet(WRITING, 0L)) writers.unlockSurely();
        else if (!leave(WRITING)) throw new IllegalMonitorStateException("sync: Unlock of unlocked RWMutex");
    }

    String describe() {
        long seen = state;
        if ((seen & WRITING) != 0) return "locked";
        return seen == 0 ? "unlocked" : "readers: " + seen / READER + ((seen & PENDING) != 0 ? ", writer waits" : "");
    }

    private boolean enqueueReader(WaitQueue.Node self) {
        readers.lock();
        long seen = state;
        while ((seen & FLAGS) != 0 && (seen & QUEUED) == 0 && !compareAndSet(seen, seen | QUEUED)) seen = state;
        boolean waits = (seen & FLAGS) != 0;
        if (waits) {
            readers.addLast(self);
            queued++;
        }
        readers.unlock();
        return waits;
    }

    private boolean withdrawReader(WaitQueue.Node self) {
        readers.lock();
        boolean withdrawn = readers.remove(self);
        if (withdrawn) queued--;
        readers.unlock();
        return withdrawn;
    }

    /** Takes the lock if no reader has it, and tells whether the writer must wait instead. */
    private boolean announceWriter(WaitQueue.Node self) {
        if (compareAndSet(0L, WRITING)) return false;
        readers.lock();
        long seen = state;
        while (!compareAndSet(seen, seen == 0 ? WRITING : seen | PENDING)) seen = state;
        if (seen != 0) writer = self;
        readers.unlock();
        return seen != 0;
    }

    /** If a reader has counted itself in meanwhile, it does this as it leaves. */
    private void handToWriter() {
        readers.lock();
        long seen = state;
        WaitQueue.Node next = isWritersTurn(seen) && compareAndSet(seen, WRITING | (seen & QUEUED)) ? writer : null;
        if (next != null) writer = null;
        readers.unlock();
        if (next != null) next.wake();
    }

    /** Ends the writer's phase, if it is in the one given, and admits the waiting readers. */
    private boolean leave(long phase) {
        readers.lock();
        long seen = state;
        while ((seen & phase) != 0 && !compareAndSet(seen, (seen & ~FLAGS) + queued * READER)) seen = state;
        boolean leaves = (seen & phase) != 0;
        WaitQueue.Node admitted = null;
        if (leaves) {
            admitted = readers.removeAll();
            queued = 0;
            writer = null;
        }
        readers.unlock();
        WaitQueue.wakeAll(admitted);
        if (leaves) writers.unlockSurely();
        return leaves;
    }

    /** One call site, so that it is linked before any use under the queue's lock, which could lack the memory. */
    private boolean compareAndSet(long expected, long next) {
        return STATE.compareAndSet(this, expected, next);
    }

    private long getAndAdd(long delta) {
        return (long) STATE.getAndAdd(this, delta);
    }
}
