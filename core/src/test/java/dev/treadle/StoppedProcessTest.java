package dev.treadle;

import static dev.treadle.Recovery.WHOLE;
import static dev.treadle.Recovery.checkWhole;
import static dev.treadle.Recovery.newScheduler;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The scheduler outlasts a long stop of its process. */
@ConcurrentTest
class StoppedProcessTest {
    @Test
    @EnabledOnOs(OS.LINUX)
    void aProcessThatIsStoppedForTenSecondsGoesOn() throws Exception {
        try (var child = ChildJvm.library().start(Stopped.class)) {
            child.awaitOutput("running");
            child.signal("STOP");
            Thread.sleep(Duration.ofSeconds(10)); // The fault itself: longer than a spare M lives.
            child.signal("CONT");
            child.process().outputWriter().append('\n').flush();
            assertThat(child.await().successfulOut()).isEqualTo("running\n" + WHOLE);
        }
    }

    static final class Stopped {
        static void main() throws InterruptedException {
            var scheduler = newScheduler();
            var stop = new AtomicBoolean();
            var started = new CountDownLatch(40);
            Channel<Integer> ring = Channel.buffered(40);
            for (int i = 0; i < 40; i++) {
                int kind = i % 3;
                scheduler.go(() -> {
                    started.countDown();
                    while (!stop.get()) {
                        ring.send(kind);
                        if (kind == 0) Go.sleep(Duration.ofMillis(2));
                        if (kind == 1) Go.blocking(() -> {});
                        ring.receive();
                    }
                });
            }
            started.await();
            System.out.println("running");
            IO.readln();
            stop.set(true);
            checkWhole(scheduler);
        }
    }
}
