package dev.treadle.kit;

import static dev.treadle.Go.go;
import static dev.treadle.kit.Failures.expect;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.ChannelTimer;
import dev.treadle.time.Ticker;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class TimerRacesIT {
    private final Explorer explorer = new Explorer().seeds(100);
    private final Explorer once = new Explorer().seeds(1).maxSteps(5_000);

    @Test
    void aDueTimerHasFiredWhenAwaitBlockedReturns() {
        explorer.run(() -> {
            var fired = new AtomicBoolean();
            var _ = ChannelTimer.afterFunc(Duration.ZERO, () -> fired.set(true));
            var later = ChannelTimer.afterFunc(ofSeconds(1), () -> {});
            Bubble.awaitBlocked();
            assertThat(fired).isTrue();
            assertThat(later.stop()).isTrue();
        });
    }

    @Test
    void aDueTimerFiresWhileOthersRun() {
        explorer.run(() -> {
            var fired = new AtomicBoolean();
            var _ = ChannelTimer.afterFunc(Duration.ZERO, () -> fired.set(true));
            while (!fired.get()) Go.gosched();
        });
    }

    @Test
    void aShortTimeoutOvertakesWorkOnlyInASearchThatAllowsIt() throws Exception {
        assertThat(expect(Kind.LEAK, () -> explorer.run(receiveWithin(ofMillis(1)))))
                .hasMessageContainingAll("[chan send]", "the clock moves to PT0.001S");
        Bubble.run(receiveWithin(ofMillis(1)));
        explorer.maxStall(Duration.ZERO).run(receiveWithin(ofMillis(1)));
        explorer.run(receiveWithin(ofMillis(11)));
        expect(Kind.LEAK, () -> explorer.maxStall(ofSeconds(1)).run(receiveWithin(ofSeconds(1))));
    }

    @Test
    void aFastTickerCannotWalkTheClockUpToALongTimeout() {
        explorer.run(() -> {
            var ticking = go(() -> {
                for (int i = 0; i < 30; i++) Go.sleep(ofMillis(1));
            });
            for (int i = 0; i < 200; i++) Go.gosched();
            assertThat(Bubble.elapsed()).isLessThanOrEqualTo(ofMillis(10));
            ticking.join();
        });
    }

    @Test
    void aDeadlockBesideATickerIsADeadlockAtEitherLimit() {
        Task<?> test = () -> {
            go(() -> new Ticker(ofSeconds(1)).channel().forEach(_ -> {}));
            Channel.unbuffered().receive();
        };
        assertThat(expect(Kind.DEADLOCK, () -> once.run(test)))
                .hasMessageContainingAll("only timers keep the test going", "goroutine 1 waits in Channel.receive");
        expect(
                Kind.DEADLOCK,
                () -> once.maxSteps(Long.MAX_VALUE).timeLimit(ofSeconds(3)).run(test));
    }

    @Test
    void soAreInvertedMonitorsThatTheTestPollsFor() {
        assertThat(expect(
                        Kind.DEADLOCK,
                        () -> once.run(() -> {
                            var first = new Object();
                            var second = new Object();
                            Thread one = Thread.ofPlatform().start(() -> FailuresIT.nest(first, second));
                            Thread.ofPlatform().start(() -> FailuresIT.nest(second, first));
                            while (one.isAlive()) Thread.sleep(Duration.ofMinutes(1));
                        })))
                .hasMessageContaining("synchronized, held by goroutine 3");
    }

    @Test
    void aWaitThatALateTickEndsIsNoDeadlock() {
        once.run(() -> {
            var ticks = new CountDownLatch(1_000);
            try (var timer = Executors.newSingleThreadScheduledExecutor()) {
                var _ = timer.scheduleAtFixedRate(ticks::countDown, 1, 1, TimeUnit.SECONDS);
                ticks.await();
            }
            assertThat(Bubble.elapsed()).isEqualTo(ofSeconds(1_000));
        });
    }

    private static Task<RuntimeException> receiveWithin(Duration timeout) {
        return () -> {
            Channel<Integer> channel = Channel.unbuffered();
            go(() -> channel.send(1));
            var _ = channel.tryReceive(timeout);
        };
    }
}
