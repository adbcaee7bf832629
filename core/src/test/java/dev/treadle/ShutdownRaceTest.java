package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ConcurrentTest;
import java.util.Random;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** A shutdown loses no goroutine, whatever it races with. */
@ConcurrentTest
class ShutdownRaceTest {
    @Test
    void shutdownResizingAndHandOffRace() {
        var random = new Random(7);
        for (int round = 0; round < 60; round++) {
            var scheduler = Scheduler.builder().maxProcs(1 + random.nextInt(4)).build();
            var unfinished = new AtomicInteger();
            Task<RuntimeException> work = () -> {
                Go.blocking(() -> Go.setMaxProcs(1 + random.nextInt(4)));
                LockSupport.parkNanos(random.nextInt(100_000));
                unfinished.incrementAndGet();
                Go.go(() -> Go.blocking(unfinished::decrementAndGet));
                unfinished.decrementAndGet();
            };
            var accepted = new AtomicInteger();
            Goroutine outsider = Go.go(() -> {
                try {
                    while (accepted.get() < 60) {
                        scheduler.go(work);
                        unfinished.incrementAndGet();
                        scheduler.setMaxProcs(1 + accepted.incrementAndGet() % 4);
                    }
                } catch (RejectedExecutionException e) {
                    // The end.
                }
            });
            int enough = random.nextInt(30);
            while (accepted.get() < enough) Thread.onSpinWait();
            if (round % 2 == 0) scheduler.shutdownNow();
            scheduler.close();
            outsider.join();
            var stats = scheduler.stats();
            assertThat(unfinished).hasValue(0);
            assertThat(stats.goroutinesCreated()).isEqualTo(2L * accepted.get());
            assertThat(stats.threads()).isZero();
        }
    }
}
