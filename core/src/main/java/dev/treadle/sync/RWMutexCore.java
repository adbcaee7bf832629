package dev.treadle.sync;

import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.Headroom;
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
 */
final class RWMutexCore {
    private static final int READERS = (1 << 29) - 1;
    /** A writer waits for the readers to leave. */
    private static final int PENDING = 1 << 29;

    private static final int WRITING = 1 << 30;
    /** Readers may be waiting for the writer to leave. */
    private static final int QUEUED = 1 << 31;

    private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", int.class);

    private final MutexCore writers = new MutexCore(WaitReason.RW_MUTEX_WRITE);
    private final WaitQueue readers = new WaitQueue();

    // Guarded by the queue's lock.
    private int queued;
    private WaitQueue.@Nullable Node writer;

    private volatile int state;

    boolean tryRead() {
        for (int seen = state; (seen & ~READERS) == 0; ) {
            if (seen == READERS) throw new IllegalStateException("sync: too many readers of RWMutex");
            int found = (int) STATE.compareAndExchange(this, seen, seen + 1);
            if (found == seen) return true;
            seen = found;
        }
        return false;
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
        for (int seen = state; ; ) {
            if ((seen & READERS) == 0) throw new IllegalMonitorStateException("sync: RUnlock of unlocked RWMutex");
            if ((seen & ~QUEUED) == (PENDING | 1)) {
                if (handToWriter(seen)) return;
                seen = state;
            } else {
                int found = (int) STATE.compareAndExchange(this, seen, seen - 1);
                if (found == seen) return;
                seen = found;
            }
        }
    }

    boolean tryWrite() {
        if (state != 0 || !writers.tryLock()) return false;
        if (STATE.compareAndSet(this, 0, WRITING)) return true;
        writers.unlock();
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
        if (STATE.compareAndSet(this, WRITING, 0)) writers.unlock();
        else if (!leave(WRITING)) throw new IllegalMonitorStateException("sync: Unlock of unlocked RWMutex");
    }

    String describe() {
        int seen = state;
        if ((seen & WRITING) != 0) return "locked";
        return seen == 0
                ? "unlocked"
                : "readers: " + (seen & READERS) + ((seen & PENDING) != 0 ? ", writer waits" : "");
    }

    private boolean enqueueReader(WaitQueue.Node self) {
        readers.lock();
        int seen = state;
        boolean waits = (seen & (PENDING | WRITING)) != 0 && STATE.compareAndSet(this, seen, seen | QUEUED);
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
        if (STATE.compareAndSet(this, 0, WRITING)) return false;
        readers.lock();
        int seen = state;
        while (!STATE.compareAndSet(this, seen, seen == 0 ? WRITING : seen | PENDING)) seen = state;
        if (seen != 0) writer = self;
        readers.unlock();
        return seen != 0;
    }

    /** Returns false if the state has changed. */
    private boolean handToWriter(int seen) {
        Headroom.toFinish();
        readers.lock();
        WaitQueue.Node next = STATE.compareAndSet(this, seen, WRITING | (seen & QUEUED)) ? writer : null;
        if (next != null) writer = null;
        readers.unlock();
        if (next != null) next.wake();
        return next != null;
    }

    /** Ends the writer's phase, if it is in the one given, and admits the waiting readers. */
    private boolean leave(int phase) {
        Headroom.toFinish();
        readers.lock();
        int seen = state;
        while ((seen & phase) != 0 && !STATE.compareAndSet(this, seen, (seen & READERS) + queued)) seen = state;
        boolean leaves = (seen & phase) != 0;
        WaitQueue.Node admitted = null;
        if (leaves) {
            admitted = readers.removeAll();
            queued = 0;
            writer = null;
        }
        readers.unlock();
        WaitQueue.wakeAll(admitted);
        if (leaves) writers.unlock();
        return leaves;
    }
}
