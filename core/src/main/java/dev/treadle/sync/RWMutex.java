package dev.treadle.sync;

import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sync.RWMutexCore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;

/**
 * Go's {@code sync.RWMutex}. A waiting writer holds new readers back, and those go before the next writer, so neither side
 * starves. Hence a reader must not lock again, nor take the write lock. Any thread may unlock either side.
 * An unlock too many throws, but while readers come and go it may release another's hold instead.
 */
public final class RWMutex implements ReadWriteLock {
    private final RWMutexCore core = new RWMutexCore();
    private final Lock readLock = new ReadSide();
    private final Lock writeLock = new WriteSide();

    /** Creates one that is unlocked. */
    public RWMutex() {}

    /** Returns the lock that up to 2<sup>29</sup> - 1 readers share. It has no conditions. */
    @Override
    public Lock readLock() {
        return readLock;
    }

    @Override
    public Lock writeLock() {
        return writeLock;
    }

    @Override
    public String toString() {
        return "RWMutex[" + core.describe() + "]";
    }

    private final class ReadSide extends OwnerlessLock {
        @Override
        boolean tryAtOnce() {
            return core.tryRead();
        }

        /** Checks for a writer first, or readers that poll could keep the count above zero and starve it. */
        @Override
        public boolean tryLock() {
            Preemption.checkpoint();
            return !core.hasWriter() && core.tryRead();
        }

        @Override
        boolean contend(boolean interruptible, long deadline) {
            return core.awaitRead(interruptible, deadline);
        }

        @Override
        public void unlock() {
            core.unlockRead();
        }

        @Override
        public Condition newCondition() {
            throw new UnsupportedOperationException("A read lock has no conditions");
        }
    }

    private final class WriteSide extends OwnerlessLock {
        @Override
        boolean tryAtOnce() {
            return core.tryWrite();
        }

        @Override
        boolean contend(boolean interruptible, long deadline) {
            return core.awaitWrite(interruptible, deadline);
        }

        @Override
        public void unlock() {
            core.unlockWrite();
        }
    }
}
