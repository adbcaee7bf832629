package dev.treadle.internal.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.ConcurrentTest;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class ReaderCellsTest {
    @Test
    void spreadReadersAreCountedExactlyWhereverTheyUnlock() {
        var lock = new RWMutexCore();
        int holds = 10_000; // More than one cell takes.
        for (int round = 0; round < 3; round++) {
            assertThat(lock.tryRead()).isTrue();
            lock.spread(new ReaderCells());
            for (int i = 1; i < holds; i++) assertThat(lock.tryRead()).isTrue();
            assertThat(lock.describe()).isEqualTo("readers: " + holds);
            var others = new WaitGroup();
            for (int i = 1; i < holds; i++) others.go(lock::unlockRead);
            others.await();
            assertThat(lock.tryWrite()).isFalse();
            lock.spread(new ReaderCells());
            lock.unlockRead();
            assertThrows(IllegalMonitorStateException.class, lock::unlockRead);
            assertThat(lock.tryWrite()).isTrue();
            lock.unlockWrite();
        }
    }
}
