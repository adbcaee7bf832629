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

    @BeforeAll
    static void linkOutsideTheModel() {
        spreadWithOneReader().unlockRead();
    }

    /** Returns a lock whose only reader is in a cell. */
    private static RWMutexCore spreadWithOneReader() {
        var lock = new RWMutexCore();
        check(lock.tryRead(), "a free lock admits a reader");
        lock.spread();
        lock.unlockRead();
        check(lock.tryRead(), "open cells admit a reader");
        return shared(lock);
    }

    @Test
    void x5AWriterNeverEntersBesideAReaderInACell() {
        explore(SCHEDULES, () -> {
            RWMutexCore lock = spreadWithOneReader();
            race(
                    () -> {
                        if (lock.tryRead()) lock.unlockRead();
                    },
                    () -> check(!lock.tryWrite(), "a reader keeps writers out"));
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
            race(lock::unlockRead, lock::unlockRead, () -> writes[0] = lock.tryWrite());
            check(writes[0] || lock.tryWrite(), "the lock is free once its readers have left");
        });
    }
}
