package dev.treadle.kit;

import static dev.treadle.Go.go;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.DeadlineExceededException;
import dev.treadle.Go;
import dev.treadle.SchedulingGroup;
import dev.treadle.Select;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.VirtualTime;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.ChannelTimer;
import dev.treadle.time.Ticker;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Exchanger;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.StampedLock;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** T8. */
@ConcurrentTest
@VirtualTime
class VirtualTimeIT {
    private static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");
    private static final Duration HOUR = ofHours(1);

    @Test
    void aSchedulingGroupIsInheritedAndChargedNoSleep() {
        SchedulingGroup group = SchedulingGroup.named("in a bubble");
        Channel<SchedulingGroup> seen = Channel.unbuffered();
        try (var entry = group.enter()) {
            var _ = ChannelTimer.afterFunc(
                    HOUR, () -> seen.send(SchedulingGroup.current().orElseThrow()));
            assertThat(seen.receive()).isSameAs(group);
            assertThat(entry.cpuTime()).isZero();
            assertThat(entry.runnableTime()).isLessThan(HOUR);
        }
    }

    /** Fails for an hour, and returns the times of its attempts. */
    static List<Duration> retryForAnHour() throws InterruptedException {
        var attempts = new ArrayList<>(List.of(Bubble.elapsed()));
        for (Duration wait = ofSeconds(1); Bubble.elapsed().compareTo(HOUR) < 0; wait = wait.multipliedBy(2)) {
            Thread.sleep(wait);
            attempts.add(Bubble.elapsed());
        }
        return attempts;
    }

    @Test
    void aRetryBacksOffAtExactTimes() throws Exception {
        assertThat(retryForAnHour())
                .map(Duration::toNanos)
                .isEqualTo(Stream.of(0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 1023, 2047, 4095)
                        .map(seconds -> seconds * 1_000_000_000L)
                        .toList());
    }

    @SuppressWarnings({"JavaUtilDate", "WaitNotInLoop"})
    static Stream<Named<Task<?>>> waitsOfAnHour() {
        return Stream.of(
                wait("Go.sleep", () -> Go.sleep(HOUR)),
                wait("tryReceive", () -> Channel.unbuffered().tryReceive(HOUR)),
                wait("onTimeout", () -> Select.select(Select.onTimeoutDo(HOUR, () -> {}))),
                wait(
                        "onDeadline",
                        () -> Select.select(Select.onDeadlineDo(Instant.now().plus(HOUR), () -> {}))),
                wait("after", () -> ChannelTimer.after(HOUR).receive()),
                wait(
                        "withTimeout",
                        () -> Context.background().withTimeout(HOUR).done().receiveOrNull()),
                wait(
                        "withDeadline",
                        () -> Context.background()
                                .withDeadline(EPOCH.plus(HOUR))
                                .done()
                                .receiveOrNull()),
                wait("Thread.sleep", () -> Thread.sleep(HOUR)),
                wait("Thread.join", () -> Thread.currentThread().join(HOUR)),
                wait("parkNanos", () -> LockSupport.parkNanos(HOUR.toNanos())),
                wait("parkUntil", () -> LockSupport.parkUntil(EPOCH.plus(HOUR).toEpochMilli())),
                wait("CountDownLatch", () -> new CountDownLatch(1).await(1, HOURS)),
                wait("Semaphore", () -> new Semaphore(0).tryAcquire(1, HOURS)),
                wait("ArrayBlockingQueue", () -> new ArrayBlockingQueue<String>(1).poll(1, HOURS)),
                wait("SynchronousQueue", () -> new SynchronousQueue<String>().poll(1, HOURS)),
                wait("a wait too short to park", () -> {
                    var queue = new LinkedTransferQueue<String>();
                    queue.poll(HOUR.toNanos() - 5, NANOSECONDS);
                    queue.poll(5, NANOSECONDS);
                }),
                timeout("CompletableFuture", () -> new CompletableFuture<String>().get(1, HOURS)),
                timeout("FutureTask", () -> new FutureTask<>(() -> "").get(1, HOURS)),
                timeout("Exchanger", () -> new Exchanger<String>().exchange("", 1, HOURS)),
                timeout("Phaser", () -> new Phaser(1).awaitAdvanceInterruptibly(0, 1, HOURS)),
                wait("StampedLock", () -> {
                    var lock = new StampedLock();
                    lock.writeLock();
                    lock.tryReadLock(1, HOURS);
                }),
                wait("awaitUntil", () -> {
                    var lock = new ReentrantLock();
                    lock.lock();
                    lock.newCondition().awaitUntil(Date.from(EPOCH.plus(HOUR)));
                }),
                wait("Object.wait", () -> {
                    var monitor = new Object();
                    synchronized (monitor) {
                        monitor.wait(HOUR.toMillis());
                    }
                }),
                wait("a scheduled executor of virtual threads", () -> {
                    try (var executor = Executors.newScheduledThreadPool(
                            1, Thread.ofVirtual().factory())) {
                        executor.schedule(() -> "", 1, HOURS).get();
                    }
                }),
                wait("invokeAll", () -> {
                    try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                        executor.invokeAll(List.of(() -> Channel.unbuffered().receive()), 1, HOURS);
                    }
                }),
                wait("a sleep that is pinned", () -> Class.forName(SleepsInItsInitializer.class.getName())));
    }

    @ParameterizedTest
    @MethodSource("waitsOfAnHour")
    void aWaitTakesExactlyItsTime(Task<?> wait) throws Exception {
        wait.run();
        assertThat(Bubble.elapsed()).isEqualTo(HOUR);
    }

    @Test
    @SuppressWarnings("JavaUtilDate")
    void everyClockIsVirtual(InstantSource clock) {
        LongSupplier reference = System::nanoTime;
        long start = System.nanoTime();
        assertThat(clock.instant()).isEqualTo(EPOCH);
        Go.sleep(Duration.ofDays(1));

        assertThat(List.of(clock, Bubble.clock(), InstantSource.system(), Clock.systemUTC()))
                .allSatisfy(source -> {
                    assertThat(source.instant()).isEqualTo("2000-01-02T00:00:00Z");
                    assertThat(source.millis()).isEqualTo(946_771_200_000L);
                });
        assertThat(LocalDate.now(ZoneOffset.UTC)).isEqualTo("2000-01-02");
        assertThat(List.of(
                        System.currentTimeMillis(),
                        new Date().getTime(),
                        Calendar.getInstance().getTimeInMillis()))
                .containsOnly(946_771_200_000L);
        assertThat(List.of(System.nanoTime(), reference.getAsLong())).containsOnly(start + HOURS.toNanos(24));
    }

    @Test
    void aTickerCarriesItsScheduledTimes() {
        try (var ticker = new Ticker(ofMinutes(1))) {
            for (int tick = 1; tick <= 3; tick++) {
                assertThat(ticker.channel().receive())
                        .isEqualTo(EPOCH.plus(ofMinutes(tick)))
                        .isEqualTo(Instant.now());
            }
        }
    }

    @Test
    void aCancelledTimerNeverMovesTheClock() {
        ChannelTimer.afterFunc(ofMinutes(1), () -> {}).stop();
        Channel<Duration> fired = Channel.unbuffered();
        var _ = ChannelTimer.afterFunc(ofMinutes(5), () -> fired.send(Bubble.elapsed()));
        assertThat(fired.receive()).isEqualTo(ofMinutes(5));
    }

    @Test
    void aContextInterruptsAJdkWaitAtItsDeadline() {
        try (var context = Context.background().withTimeout(ofMinutes(2))) {
            assertThrows(DeadlineExceededException.class, () -> context.run(() -> Thread.sleep(HOUR)));
        }
        assertThat(Bubble.elapsed()).isEqualTo(ofMinutes(2));
    }

    @Test
    void awaitBlockedRunsTheOthersButNotTheClock() {
        var progress = new AtomicInteger();
        var sleeper = go(() -> {
            for (int i = 0; i < 100; i++) Go.gosched();
            progress.set(1);
            Go.sleep(Duration.ofNanos(1));
            progress.set(2);
        });
        Bubble.awaitBlocked();
        assertThat(progress).hasValue(1);
        assertThat(Bubble.elapsed()).isZero();
        assertThat(Go.numGoroutine()).isEqualTo(2);
        sleeper.join();
    }

    @Test
    void waitingForALockInsideTheBubbleIsDurable() {
        var mutex = new Mutex();
        var fair = new ReentrantLock(true);
        var monitor = new Object();
        var group = new WaitGroup();
        for (int i = 0; i < 200; i++) {
            group.go(() -> Bug.holding(mutex, () -> Go.sleep(HOUR)));
            group.go(() -> Bug.holding(fair, () -> Go.sleep(HOUR)));
            group.go(() -> {
                synchronized (monitor) {
                    Go.sleep(HOUR);
                }
            });
        }
        group.await();
        assertThat(Bubble.elapsed()).isEqualTo(ofHours(200));
    }

    @Test
    void theSchedulersOwnCallsLeaveItInControl() {
        assertThat(Go.setMaxProcs(4)).isEqualTo(1);
        Go.lockOSThread();
        Task<?> task = () -> {
            Go.blocking(() -> Go.sleep(HOUR));
            Go.blocking(() -> {});
            Go.sleep(HOUR);
        };
        Bug.all(task, task, task);
        Go.setMaxProcs(1);
        Go.sleep(HOUR);
        assertThat(Bubble.elapsed()).isEqualTo(ofHours(3));
        assertThat(Go.stats().threads()).isEqualTo(1);
    }

    private static Named<Task<?>> wait(String name, Task<?> task) {
        return Named.of(name, task);
    }

    private static Named<Task<?>> timeout(String name, Task<?> task) {
        return wait(name, () -> assertThrows(TimeoutException.class, task::run));
    }

    private static final class SleepsInItsInitializer {
        static {
            Go.sleep(HOUR);
        }
    }
}
