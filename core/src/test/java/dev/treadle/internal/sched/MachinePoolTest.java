package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.os.ThreadBudget;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class MachinePoolTest {
    /** The limit is beyond the Ms that need no grant. */
    @Test
    void canStartHoldsUntilEveryThreadIsTakenAndAgainOnceOneIsIdle() {
        int machines = 3 * ThreadBudget.FEW;
        var released = new AtomicBoolean();
        var holding = new AtomicInteger();
        try (var scheduler =
                Scheduler.builder().maxProcs(1).maxThreads(machines + 1).build()) {
            MachinePool pool = scheduler.run(() -> Machine.current().scheduler.machines);
            for (int i = 1; i <= machines; i++) {
                Await.until(pool::canStart);
                scheduler.go(() -> Go.blocking(() -> {
                    holding.incrementAndGet();
                    while (!released.get()) CarrierWaits.backOff(100);
                }));
                int started = i;
                Await.until(() -> holding.get() == started);
            }
            assertThat(pool.canStart()).isFalse();
            released.set(true);
            Await.until(pool::canStart);
        }
    }
}
