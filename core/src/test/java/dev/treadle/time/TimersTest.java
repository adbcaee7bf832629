package dev.treadle.time;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.Go;
import dev.treadle.Received;
import dev.treadle.Scheduler;
import dev.treadle.Select;
import dev.treadle.SelectSet;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.OneP;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class TimersTest {
    private static final Duration MILLISECOND = Duration.ofMillis(1);
    private static final Duration HOUR = Duration.ofHours(1);

    @Test
    void t1NoKindOfWaitEndsEarly() {
        var all = new WaitGroup();
        var random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            Duration delay = Duration.ofNanos(random.nextInt(5_000_000));
            int kind = i % 5;
            all.go(() -> {
                long start = System.nanoTime();
                switch (kind) {
                    case 0 -> Go.sleep(delay);
                    case 1 -> Thread.sleep(delay);
                    case 2 -> Select.select(Select.onTimeoutDo(delay, () -> {}));
                    case 3 -> ChannelTimer.after(delay).receive();
                    default -> Context.background().withTimeout(delay).done().receiveOrNull();
                }
                assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(delay.toNanos());
            });
        }
        all.await();
    }

    @Test
    void t1t5OnlyWaitersAreInTheHeapAndAnOverflowSaturates() {
        try (var scheduler = Scheduler.builder().build()) {
            var unwatched = scheduler.run(() -> new ChannelTimer(HOUR));
            assertThat(scheduler.stats().timers()).isZero();
            assertThat(unwatched.channel().capacity()).isZero();
            parked(scheduler.go(() -> unwatched.channel().receive()));
            parked(scheduler.go(() ->
                    assertThatThrownBy(() -> Thread.sleep(Long.MAX_VALUE)).isInstanceOf(InterruptedException.class)));
            assertThat(scheduler.stats().timers()).isEqualTo(2);
            var forever = new ChannelTimer(Duration.ofSeconds(Long.MAX_VALUE));
            assertThat(forever.channel().tryReceive()).isInstanceOf(Received.Empty.class);
            assertThat(forever.stop()).isTrue();
            assertThat(unwatched.reset(Duration.ZERO)).isTrue();
            Await.until(() -> scheduler.stats().goroutines() == 1);
            scheduler.shutdownNow();
        }
    }

    @Test
    void t2StoppedTimersArePurged() {
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            int entries = scheduler.run(() -> {
                for (int i = 0; i < 100; i++) ChannelTimer.afterFunc(HOUR, () -> {});
                for (int i = 0; i < 10_000; i++)
                    ChannelTimer.afterFunc(HOUR, () -> {}).stop();
                return Go.stats().timers();
            });
            assertThat(entries).isBetween(100, 135);
        }
    }

    @Test
    void t3ASleepOfZeroDoesNotYieldAndATimerOfZeroIsDue() {
        assertThat(OneP.<String>log(log -> {
                    go(() -> log.add("other"));
                    Go.sleep(Duration.ZERO);
                    Go.sleep(HOUR.negated());
                    log.add(ChannelTimer.after(HOUR.negated())
                            .tryReceive()
                            .getClass()
                            .getSimpleName());
                }))
                .containsExactly("Value", "other");
    }

    @Test
    void t3t4AfterFuncRunsInANewGoroutineEachTimeItFires() {
        Channel<Thread> runs = Channel.buffered(2);
        TaskTimer timer = ChannelTimer.afterFunc(HOUR, () -> runs.send(Thread.currentThread()));
        assertThat(timer.reset(Duration.ZERO)).isTrue();
        Thread first = runs.receive();
        assertThat(timer.stop()).isFalse();
        assertThat(timer.reset(MILLISECOND)).isFalse();
        assertThat(runs.receive()).isNotSameAs(first).matches(Thread::isVirtual);
    }

    @Test
    void aTimersFunctionThatThrowsOrBlocksHoldsUpNoOther() {
        Channel<String> events = Channel.buffered(2);
        Channel<String> gate = Channel.unbuffered();
        try (var scheduler = Scheduler.builder()
                .maxProcs(1)
                .uncaughtExceptionHandler((_, failure) -> events.send(failure.getMessage()))
                .build()) {
            scheduler.run(() -> {
                ChannelTimer.afterFunc(Duration.ZERO, gate::receiveOrNull);
                ChannelTimer.afterFunc(Duration.ZERO, () -> {
                    throw new IOException("threw");
                });
                ChannelTimer.afterFunc(MILLISECOND, () -> events.send("ran"));
            });
            assertThat(List.of(events.receive(), events.receive())).containsExactlyInAnyOrder("threw", "ran");
            gate.close();
            Await.until(() ->
                    scheduler.stats().idleProcs() == 1 && scheduler.stats().goroutines() == 0);
        }
    }

    @Test
    void t4NoOldValueArrivesAfterAStopOrAReset() {
        var timer = new ChannelTimer(Duration.ZERO);
        Channel<String> other = Channel.buffered(1);
        boolean otherWon = false;
        while (!otherWon) { // Leaves the value in the channel's buffer.
            timer.reset(Duration.ZERO);
            var _ = other.trySend("a");
            otherWon = Select.select(timer.channel().onReceive(_ -> false), other.onReceive(_ -> true));
        }
        assertThat(timer.channel().size()).isZero();
        assertThat(timer.reset(HOUR)).isTrue();
        assertThat(timer.channel().tryReceive()).isInstanceOf(Received.Empty.class);
        timer.reset(Duration.ZERO);
        assertThat(timer.stop()).isTrue();
        assertThat(timer.channel().tryReceive(MILLISECOND)).isInstanceOf(Received.Empty.class);
        assertThat(timer.stop()).isFalse();
    }

    @Test
    void t4EachArmingIsEitherReceivedOrReportedPending() {
        var timer = new ChannelTimer(HOUR);
        timer.stop();
        Channel<String> quit = Channel.unbuffered();
        var received = new AtomicInteger();
        var receivers = new WaitGroup();
        for (int i = 0; i < 3; i++) {
            receivers.go(() -> {
                var set = new SelectSet();
                var tick = set.receive(timer.channel());
                var _ = set.receive(quit);
                while (set.await().equals(tick)) received.incrementAndGet();
            });
        }
        var random = new Random(4);
        int pending = 0;
        for (int i = 0; i < 5000; i++) {
            if (timer.reset(Duration.ofNanos(random.nextInt(100_000)))) pending++;
            if (i % 4 == 0) LockSupport.parkNanos(1);
        }
        int expected = 5000 - pending;
        Await.until(() -> received.get() >= expected);
        quit.close();
        receivers.await();
        assertThat(received).hasValue(expected);
    }

    @Test
    void t6ATickerKeepsOneTickAndStaysOnItsGrid() {
        try (var ticker = new Ticker(MILLISECOND.multipliedBy(2))) {
            Instant first = ticker.channel().receive();
            Go.sleep(MILLISECOND.multipliedBy(20));
            Instant kept = ticker.channel().receive();
            Instant next = ticker.channel().receive();
            assertThat(Duration.between(first, kept).toNanos() % 2_000_000).isZero();
            assertThat(Duration.between(first, next).toNanos() % 2_000_000).isZero();
            assertThat(Duration.between(first, next)).isGreaterThan(MILLISECOND.multipliedBy(20));
            assertThat(kept).isBefore(next);
            ticker.stop();
            assertThat(ticker.channel().tryReceive(MILLISECOND.multipliedBy(5))).isInstanceOf(Received.Empty.class);
        }
    }

    @Test
    void t7APeriodMustBePositive() {
        assertThatThrownBy(() -> new Ticker(Duration.ZERO)).hasMessage("non-positive interval for NewTicker");
        assertThatThrownBy(() -> new Ticker(HOUR).reset(HOUR.negated()))
                .hasMessage("non-positive interval for Ticker.Reset");
    }
}
