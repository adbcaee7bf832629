package dev.treadle.internal.jdk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class CarrierTest {
    @Test
    void backingOffKeepsAWakeUpForTheNextPark() throws InterruptedException {
        JavaBase.open();
        Thread waiter = Thread.ofPlatform().daemon().start(() -> {
            LockSupport.unpark(Thread.currentThread());
            for (int round = 0; round < 40; round++) CarrierWaits.backOff(round);
            LockSupport.park();
        });
        assertThat(waiter.join(Duration.ofMinutes(1))).isTrue();
    }
}
