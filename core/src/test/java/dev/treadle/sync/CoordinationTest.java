package dev.treadle.sync;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.Channel;
import dev.treadle.Computation;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.GoroutineFailedException;
import dev.treadle.Received;
import dev.treadle.Scheduler;
import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@link WaitGroup}, {@link Once} and {@link Cond}. */
@ConcurrentTest
@SuppressWarnings({"LockNotBeforeTry", "WaitNotInLoop"}) // A Cond wakes for signals alone.
class CoordinationTest {
    @Test
    void x6AWaitGroupReleasesAllAtZeroAndCanBeUsedAgain() {
        var group = new WaitGroup();
        for (int round = 0; round < 2; round++) {
            group.add(2);
            var waiters =
                    Stream.generate(() -> parked(go(group::await))).limit(3).toList();
            group.done();
            assertThat(group.await(Duration.ofMillis(1))).isFalse();
            group.done();
            waiters.forEach(Goroutine::join);
        }
        assertThatThrownBy(group::done).hasMessage("sync: negative WaitGroup counter");
        assertThat(group.await(Duration.ZERO)).isTrue();
    }

    @Test
    void x6ATaskThatThrowsCountsAsDoneAndAwaitThrowsIt() {
        try (var scheduler =
                Scheduler.builder().uncaughtExceptionHandler((_, _) -> {}).build()) {
            var group = new WaitGroup();
            scheduler.run(() -> group.go(() -> {
                throw new IOException("first");
            }));
            assertThatThrownBy(group::await)
                    .isInstanceOf(GoroutineFailedException.class)
                    .hasRootCauseMessage("first");
        }
    }

    @Test
    void x7OnceRunsOneTaskWhileOthersWait() {
        var once = new Once();
        Channel<String> gate = Channel.unbuffered();
        var runs = new AtomicInteger();
        var callers = Stream.generate(() -> parked(go(() -> {
                    once.run(() -> {
                        var _ = gate.receiveOrNull();
                        runs.incrementAndGet();
                    });
                    assertThat(runs).hasValue(1);
                })))
                .limit(5)
                .toList();
        gate.close();
        callers.forEach(Goroutine::join);
    }

    @Test
    void x7AFailureCountsAsDoneAndTheValueFormRepeatsIt() throws IOException {
        var once = new Once();
        var failure = new IOException("once");
        Computation<String, IOException> failing = () -> {
            throw failure;
        };
        assertThatThrownBy(() -> once.run(failing::call)).isSameAs(failure);
        once.run(failing::call);
        Computation<String, IOException> repeated = Once.value(failing);
        for (int i = 0; i < 2; i++) assertThatThrownBy(repeated::call).isSameAs(failure);

        for (int round = 0; round < 500; round++) {
            Computation<Integer, RuntimeException> first = Once.value(new AtomicInteger()::incrementAndGet);
            var racers = new WaitGroup();
            for (int i = 0; i < 3; i++) racers.go(() -> assertThat(first.call()).isOne());
            racers.await();
        }
    }

    @Test
    void x8SignalWakesTheOldestAndIsNotRemembered() {
        var mutex = new Mutex();
        var cond = new Cond(mutex);
        cond.signal();
        Channel<Integer> woken = Channel.buffered(3);
        var waiters = IntStream.range(0, 3)
                .mapToObj(number -> parked(go(() -> {
                    mutex.lock();
                    cond.await();
                    woken.send(number);
                    mutex.unlock();
                })))
                .toList();
        waiters.forEach(waiter -> LockSupport.unpark(waiter.thread()));
        assertThat(woken.tryReceive(Duration.ofMillis(5))).isInstanceOf(Received.Empty.class);
        cond.signal();
        assertThat(woken.receive()).isZero();
        cond.broadcast();
        waiters.forEach(Goroutine::join);
        assertThatThrownBy(cond::await).hasMessage("sync: unlock of unlocked mutex");
    }

    @Test
    void x8NoSignalIsLostToAWaiterThatTimesOut() {
        var mutex = new Mutex();
        Condition filled = mutex.newCondition();
        int[] items = {0};
        var all = new WaitGroup();
        for (int seed = 0; seed < 4; seed++) {
            var random = new Random(seed);
            boolean patient = seed < 2;
            all.go(() -> {
                for (int taken = 0; taken < 5000; taken++) {
                    mutex.lock();
                    while (items[0] == 0) {
                        if (patient) filled.await();
                        else filled.awaitNanos(random.nextInt(20_000));
                    }
                    items[0]--;
                    mutex.unlock();
                }
            });
        }
        Go.run(() -> {
            for (int i = 0; i < 20_000; i++) {
                mutex.lock();
                items[0]++;
                mutex.unlock();
                filled.signal();
                Go.gosched();
            }
        });
        all.await();
        assertThat(items[0]).isZero();
    }
}
