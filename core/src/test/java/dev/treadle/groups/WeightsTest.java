package dev.treadle.groups;

import static dev.treadle.groups.Load.newGroup;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Scheduler;
import dev.treadle.Scheduler.Policy;
import dev.treadle.SchedulingGroup;
import dev.treadle.groups.Load.Kind;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Who gets the P while it is short. These count steps of work, and so hold on a loaded machine. */
@ConcurrentTest
class WeightsTest {
    private static Scheduler oneP(Policy policy) {
        return Scheduler.builder().maxProcs(1).policy(policy).build();
    }

    @ParameterizedTest
    @CsvSource({
        "RESPONSIVE, SHORT, SHORT, 200",
        "RESPONSIVE, LONG, SHORT, 200",
        "RESPONSIVE, LONG, LONG, 8",
        "GO, SHORT, LONG, 8"
    })
    void aHeavyGroupOfFewOutworksALightOneOfMany(Policy policy, Kind ofHeavy, Kind ofLight, int many) {
        try (var scheduler = oneP(policy);
                var heavy = new Load(scheduler, newGroup(300), ofHeavy, 4);
                var light = new Load(scheduler, newGroup(100), ofLight, many)) {
            light.awaitSteps(200);
            long heavyBefore = heavy.steps();
            long lightBefore = light.steps();
            light.awaitSteps(600);
            assertThat((double) (heavy.steps() - heavyBefore) / (light.steps() - lightBefore))
                    .isBetween(1.5, 6.0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFloodDoesNotKeepAnotherGroupsWorkBehindIt(Policy policy) {
        int crowd = 500;
        long[] overtakers = new long[41];
        SchedulingGroup quiet = newGroup(100);
        try (var scheduler = oneP(policy);
                var flood = new Load(scheduler, newGroup(100), Kind.SHORT, crowd)) {
            flood.awaitSteps(crowd);
            scheduler.run(() -> {
                try (var _ = quiet.enter()) {
                    for (int i = 0; i < overtakers.length; i++) {
                        long before = flood.steps();
                        Go.gosched();
                        overtakers[i] = flood.steps() - before;
                    }
                }
            });
        }
        Arrays.sort(overtakers);
        assertThat(overtakers[overtakers.length / 2]).isLessThan(crowd / 10);
        assertThat(quiet.stats().waits().count()).isGreaterThanOrEqualTo(overtakers.length);
    }

    /** How a holder and its waiter each run something under one lock. */
    record Guard(String name, Consumer<Runnable> holder, Consumer<Runnable> waiter) {
        static Guard of(String name, Lock held, Lock awaited) {
            return new Guard(name, body -> under(held, body), body -> under(awaited, body));
        }

        static Guard of(String name, ReadWriteLock lock) {
            return of(name, lock.writeLock(), lock.readLock());
        }

        private static void under(Lock lock, Runnable body) {
            lock.lock();
            try {
                body.run();
            } finally {
                lock.unlock();
            }
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private static synchronized void inMonitor(Runnable body) {
        body.run();
    }

    static Stream<Arguments> locks() {
        var mutex = new Mutex();
        var reentrant = new ReentrantLock();
        return Stream.of(
                        new Guard("monitor", WeightsTest::inMonitor, WeightsTest::inMonitor),
                        Guard.of("Mutex", mutex, mutex),
                        Guard.of("ReentrantLock", reentrant, reentrant),
                        Guard.of("RWMutex", new RWMutex()),
                        Guard.of("ReentrantReadWriteLock", new ReentrantReadWriteLock()))
                .flatMap(guard -> Stream.of(Arguments.of(guard, Kind.SHORT, 8), Arguments.of(guard, Kind.LONG, 300)));
    }

    /** By its weight, the holder would be done after some hundred thousand of the heavy group's steps. */
    @ParameterizedTest
    @MethodSource("locks")
    void aLightHolderDoesNotStallAHeavyWaiter(Guard guard, Kind kind, int steps) {
        SchedulingGroup light = newGroup(1);
        SchedulingGroup heavy = newGroup(10_000);
        var holds = new AtomicBoolean();
        var wanted = new AtomicBoolean();
        try (var scheduler = oneP(Policy.RESPONSIVE);
                var crowd = new Load(scheduler, light, Kind.SHORT, 20)) {
            Load.start(
                    scheduler,
                    light,
                    () -> guard.holder().accept(() -> {
                        holds.set(true);
                        while (!wanted.get()) kind.step();
                        for (int i = 0; i < steps; i++) kind.step();
                    }));
            Await.until(holds::get);
            crowd.awaitSteps(100);
            try (var rivals = new Load(scheduler, heavy, Kind.SHORT, 4)) {
                rivals.awaitSteps(200);
                Goroutine waiter = Load.start(scheduler, heavy, () -> {
                    wanted.set(true);
                    guard.waiter().accept(() -> {});
                });
                long most = rivals.steps() + 50_000;
                Await.until(() -> !waiter.thread().isAlive() || rivals.steps() > most);
                assertThat(waiter.thread().isAlive()).as("it still waits").isFalse();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"RESPONSIVE, SHORT, 200", "RESPONSIVE, LONG, 4", "GO, SHORT, 200"})
    void overloadRisesAndClears(Policy policy, Kind kind, int goroutines) {
        SchedulingGroup group = newGroup(100);
        SchedulingGroup idle = newGroup(100);
        try (var scheduler = oneP(policy)) {
            Load.start(scheduler, idle, () -> {}).join();
            try (var _ = new Load(scheduler, group, kind, goroutines)) {
                Await.until(group::isOverloaded);
                assertThat(idle.isOverloaded()).isFalse();
            }
            Await.until(() -> !group.isOverloaded());
            assertThat(group.stats().runnableTime()).isPositive();
        }
    }

    @Test
    void eachSchedulerWithdrawsItsOwnOverloadAsItEnds() {
        SchedulingGroup group = newGroup(100);
        try (var first = oneP(Policy.RESPONSIVE);
                var second = oneP(Policy.RESPONSIVE);
                var _ = new Load(first, group, Kind.LONG, 3);
                var _ = new Load(second, group, Kind.SHORT, 200)) {
            Await.until(group::isOverloaded);
        }
        assertThat(group.isOverloaded()).isFalse();
        assertThat(group.stats().goroutines()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void nobodyIsLostToResizingLockedThreadsOrShutdown(Policy policy) {
        SchedulingGroup[] groups = {newGroup(1), newGroup(100), newGroup(1000)};
        var rounds = new AtomicInteger();
        try (var scheduler = oneP(policy)) {
            for (int i = 0; i < 30; i++) {
                int number = i;
                scheduler.go(() -> {
                    if (number % 5 == 0) Go.lockOSThread();
                    for (int round = 0; !Thread.interrupted(); round++) {
                        try (var _ = groups[(number + round) % groups.length].enter()) {
                            for (int step = number % 4 == 0 ? 30 : 1; step > 0; step--) Kind.LONG.step();
                            Go.go(Kind.SHORT::step);
                        }
                        rounds.incrementAndGet();
                    }
                });
            }
            for (int size : new int[] {3, 1, 8, 2, 1, 4, 1}) {
                int wanted = rounds.get() + 60;
                Await.until(() -> rounds.get() > wanted);
                scheduler.setMaxProcs(size);
            }
            scheduler.shutdownNow();
            assertThat(scheduler.awaitTermination(Duration.ofDays(1))).isTrue();
        }
        assertThat(groups).allMatch(group -> group.stats().goroutines() == 0 && !group.isOverloaded());
    }
}
