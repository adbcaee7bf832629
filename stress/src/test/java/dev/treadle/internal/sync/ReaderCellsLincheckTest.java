package dev.treadle.internal.sync;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;
import static dev.treadle.stress.Interleavings.shared;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A writer gathers the read lock's cells while readers come, and leave on other threads than they came on. */
class ReaderCellsLincheckTest {
    private static final int SCHEDULES = 100;

    /** Has another cell than all other threads. */
    private static final class Elsewhere extends Thread {
        Elsewhere(Runnable task) {
            super(task);
        }
    }

    @BeforeAll
    static void linkOutsideTheModel() {
        spreadWithOneReader().unlockRead();
    }

    /** Returns a lock whose only reader is in a cell. */
    private static RWMutexCore spreadWithOneReader() {
        var lock = new RWMutexCore();
        check(lock.tryRead(), "a free lock admits a reader");
        lock.spread(new ReaderCells() {
            @Override
            int place() {
                return Thread.currentThread() instanceof Elsewhere ? 1 : 0;
            }
        });
        lock.unlockRead();
        check(lock.tryRead(), "open cells admit a reader");
        return shared(lock);
    }

    @Test
    void x5AWriterNeverEntersBesideAReaderInACell() {
        explore(SCHEDULES, () -> {
            RWMutexCore lock = spreadWithOneReader();
            race(
                    new Elsewhere(() -> {
                        if (lock.tryRead()) lock.unlockRead();
                    }),
                    new Thread(() -> check(!lock.tryWrite(), "a reader keeps writers out")));
            lock.unlockRead();
            check(lock.tryWrite(), "the lock is free once its readers have left");
        });
    }

    @Test
    void x5AnUnlockElsewhereIsNeitherLostNorRefused() {
        explore(SCHEDULES, () -> {
            RWMutexCore lock = spreadWithOneReader();
            check(lock.tryRead(), "readers share the lock");
            boolean[] writes = {false};
            race(
                    new Thread(lock::unlockRead),
                    new Elsewhere(lock::unlockRead),
                    new Thread(() -> writes[0] = lock.tryWrite()));
            check(writes[0] || lock.tryWrite(), "the lock is free once its readers have left");
        });
    }
}
