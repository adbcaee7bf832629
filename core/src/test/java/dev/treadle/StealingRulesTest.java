package dev.treadle;

import static dev.treadle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Cooperative;
import dev.treadle.testing.Spin;
import dev.treadle.time.ChannelTimer;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stealing, waking and resizing. Nothing is detached or preempted here, so only an idle P can do the work. */
@ConcurrentTest
class StealingRulesTest {
    @Test
    void s1f5AnIdlePEmptiesABusyOnesRing() {
        var done = new AtomicInteger();
        try (var scheduler = Cooperative.withProcs(2)) {
            scheduler.run(() -> {
                for (int i = 0; i < 100; i++) go(done::incrementAndGet);
                Spin.until(() -> done.get() == 100);
            });
            assertThat(scheduler.stats().steals()).isPositive();
        }
    }

    @Test
    void s3RunnextIsTakenFromAGoroutineThatComputesOn() {
        try (var scheduler = Cooperative.withProcs(2)) {
            scheduler.run(() -> {
                Channel<Integer> channel = Channel.unbuffered();
                var received = new AtomicInteger();
                Goroutine consumer = go(() -> channel.forEach(received::set));
                // These teach the scheduler that this goroutine blocks after each wake-up, which then stops being true.
                for (int i = 1; i <= 10_000; i++) channel.send(i);
                while (consumer.thread().getState() != Thread.State.WAITING) Go.gosched();
                channel.send(-1);
                Spin.until(() -> received.get() == -1);
                channel.close();
            });
            assertThat(scheduler.stats().detaches()).isZero();
        }
    }

    @Test
    void s4AnIdlePRunsABusyOnesTimers() {
        try (var scheduler = Cooperative.withProcs(2)) {
            for (int round = 0; round < 20; round++) {
                var fired = new AtomicBoolean();
                scheduler.run(() -> {
                    ChannelTimer.afterFunc(Duration.ofMillis(1), () -> fired.set(true));
                    Spin.until(fired::get);
                });
            }
            assertThat(scheduler.stats().detaches()).isZero();
        }
    }

    @Test
    void w1w2OneSpawnerFillsEveryP() {
        var running = new AtomicInteger();
        Runnable meet = () -> {
            running.incrementAndGet();
            Spin.until(() -> running.get() == 6);
        };
        try (var scheduler = Cooperative.withProcs(6)) {
            scheduler.run(() -> {
                for (int i = 0; i < 5; i++) go(meet::run);
                meet.run();
            });
        }
        assertThat(running).hasValue(6);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 8, 64})
    void w3w4f6f7WorkThatMeetsAnMGoingIdleIsNeverLost(int processors) {
        try (var scheduler = Cooperative.withProcs(processors)) {
            var random = new Random(processors);
            var done = new AtomicInteger();
            for (int round = 1; round <= 3000; round++) {
                scheduler.go(done::incrementAndGet);
                while (done.get() < round) Go.gosched();
                for (int pauses = random.nextInt(300); pauses > 0; pauses--) Thread.onSpinWait();
            }
            Await.until(() -> scheduler.stats().idleProcs() == processors);
            Await.until(() -> scheduler.stats().spinningThreads() == 0);
            assertThat(scheduler.stats().localQueues()).containsOnly(0);
        }
    }

    @Test
    void w5AnIdleMIsReused() {
        try (var scheduler = Cooperative.withProcs(1)) {
            for (int round = 0; round < 200; round++) {
                scheduler.go(() -> {}).join();
                Await.until(() ->
                        scheduler.stats().idleThreads() == scheduler.stats().threads() - 1);
            }
            SchedulerStats stats = scheduler.stats();
            assertThat((long) stats.threadsCreated()).isLessThanOrEqualTo(2 + stats.handOffs());
        }
    }

    @Test
    void p7ResizingUnderLoadLosesNoGoroutineAndNoTimer() {
        var finished = new LongAdder();
        try (var scheduler = Scheduler.builder().maxProcs(4).build()) {
            for (int i = 0; i < 500; i++) {
                scheduler.go(() -> {
                    for (int step = 0; step < 20; step++) {
                        go(finished::increment);
                        Go.sleep(Duration.ofNanos(200_000));
                    }
                });
            }
            var random = new Random(7);
            for (int previous = 4; finished.sum() < 10_000; ) {
                int next = 1 + random.nextInt(8);
                assertThat(scheduler.run(() -> Go.setMaxProcs(next))).isEqualTo(previous);
                assertThat(scheduler.stats().localQueues()).hasSize(next);
                previous = next;
            }
        }
        assertThat(finished.sum()).isEqualTo(10_000);
    }
}
