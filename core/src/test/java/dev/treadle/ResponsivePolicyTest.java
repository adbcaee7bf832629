package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.sync.Mutex;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Cooperative;
import dev.treadle.testing.Spin;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * The policy in a real scheduler, with goroutines that yield when asked. Waits are measured in turns of busy loops, not in
 * time, so that a loaded machine changes nothing.
 */
@ConcurrentTest
class ResponsivePolicyTest {
    private static final int LOOPS = 24;
    private static final int TRIALS = 5;
    private static final Duration JOB = Duration.ofMillis(25);

    /** Endless loops on one P. All have used up their allowance, and take turns on the second level. */
    private static final class BusyScheduler implements AutoCloseable {
        final Scheduler scheduler;
        final AtomicInteger turns = new AtomicInteger();
        final AtomicIntegerArray turnsOf = new AtomicIntegerArray(LOOPS);
        private volatile int running = -1;
        private volatile boolean stop;

        BusyScheduler(Scheduler.Policy policy) {
            scheduler = Cooperative.withoutSuspension(
                    Scheduler.builder().maxProcs(1).maxDetached(0).policy(policy));
            IntStream.range(0, LOOPS).forEach(loop -> scheduler.go(() -> Spin.preemptiblyUntil(() -> step(loop))));
            Await.until(() -> fewestTurns() > 1);
        }

        private boolean step(int loop) {
            if (running != loop) {
                running = loop;
                turns.incrementAndGet();
                turnsOf.incrementAndGet(loop);
            }
            return stop;
        }

        int fewestTurns() {
            return IntStream.range(0, LOOPS).map(turnsOf::get).min().orElseThrow();
        }

        int longestWaitOfNewcomer() {
            int longest = 0;
            for (int trial = 0; trial < TRIALS; trial++) {
                var ranAt = new AtomicInteger();
                Goroutine newcomer = scheduler.go(() -> ranAt.set(turns.get()));
                int queuedAt = turns.get();
                newcomer.join();
                longest = Math.max(longest, ranAt.get() - queuedAt);
            }
            return longest;
        }

        @Override
        public void close() {
            stop = true;
            scheduler.close();
        }
    }

    /** Under round robin all would be in progress at once. */
    @Test
    void aCancellationIsNotHeldBehindTheWorkThatItCancels() {
        int members = 6000;
        var spun = new AtomicInteger();
        try (var scheduler = Cooperative.withProcs(1)) {
            ErrGroup group = scheduler.run(() -> {
                var started = new ErrGroup();
                for (int i = 0; i < members; i++) {
                    started.go(() -> {
                        if (!Thread.currentThread().isInterrupted()) spun.incrementAndGet();
                        Spin.preemptiblyUntil(Thread.currentThread()::isInterrupted);
                    });
                }
                return started;
            });
            Await.until(() -> scheduler.stats().held() > members * 3 / 4);
            group.cancel();
            group.close();
        }
        assertThat(spun.get()).isLessThan(members / 2);
    }

    @Test
    void aBurstOfJobsIsHeldUnstartedAndEndsInOrder() {
        List<Integer> ended = new CopyOnWriteArrayList<>();
        var inProgress = new AtomicInteger();
        var most = new AtomicInteger();
        try (var scheduler = Cooperative.withProcs(1)) {
            for (int i = 0; i < LOOPS; i++) {
                int job = i;
                scheduler.go(() -> {
                    most.accumulateAndGet(inProgress.incrementAndGet(), Math::max);
                    computeFor(JOB);
                    inProgress.decrementAndGet();
                    ended.add(job);
                });
            }
        }
        assertThat(ended).hasSize(LOOPS).isSorted();
        assertThat(most.get()).isBetween(2, LOOPS / 2);
    }

    /** Counts only the time in which it runs: a long step is a wait for a P or a core. */
    private static void computeFor(Duration time) {
        Channel<String> nobody = Channel.unbuffered();
        long last = System.nanoTime();
        for (long left = time.toNanos(); left > 0; ) {
            nobody.trySend("check");
            long now = System.nanoTime();
            left -= Math.min(now - last, 10_000);
            last = now;
        }
    }

    @Test
    void shortWorkGoesBeforeLongWork() {
        try (var busy = new BusyScheduler(Scheduler.Policy.RESPONSIVE)) {
            assertThat(busy.longestWaitOfNewcomer()).isLessThanOrEqualTo(3);
        }
    }

    @Test
    void q4UnderGosPolicyNewWorkWaitsItsTurn() {
        try (var busy = new BusyScheduler(Scheduler.Policy.GO)) {
            assertThat(busy.longestWaitOfNewcomer()).isGreaterThan(LOOPS / 2);
        }
    }

    @Test
    void everyLoopKeepsAShareBesideWorkThatNeverEnds() {
        try (var busy = new BusyScheduler(Scheduler.Policy.RESPONSIVE)) {
            var stop = new AtomicBoolean();
            Goroutine yielder = busy.scheduler.go(() -> {
                while (!stop.get()) Go.gosched();
            });
            int[] before = IntStream.range(0, LOOPS).map(busy.turnsOf::get).toArray();
            Await.until(() -> IntStream.range(0, LOOPS).allMatch(loop -> busy.turnsOf.get(loop) > before[loop]));
            assertThat(yielder.thread().isAlive()).isTrue();
            stop.set(true);
        }
    }

    @Test
    void loopsTakeEvenTurnsHoweverOftenTheyAreCutShort() {
        try (var busy = new BusyScheduler(Scheduler.Policy.RESPONSIVE)) {
            int[] before = IntStream.range(0, LOOPS).map(busy.turnsOf::get).toArray();
            while (busy.fewestTurns() < 5) busy.scheduler.go(() -> {}).join();
            var gained = IntStream.range(0, LOOPS)
                    .map(loop -> busy.turnsOf.get(loop) - before[loop])
                    .summaryStatistics();
            assertThat(gained.getMax()).isLessThanOrEqualTo(2 * gained.getMin());
        }
    }

    @Test
    void aPreemptedHolderOfAMutexGoesAhead() {
        assertHolderGoesAhead(under(new Mutex()));
    }

    @Test
    void aPreemptedHolderOfAReentrantLockGoesAhead() {
        assertHolderGoesAhead(under(new ReentrantLock()));
    }

    @Test
    void aPreemptedHolderOfAMonitorGoesAhead() {
        var monitor = new Object();
        assertHolderGoesAhead(body -> {
            synchronized (monitor) {
                body.run();
            }
        });
    }

    private static Consumer<Runnable> under(Lock lock) {
        return body -> {
            lock.lock();
            try {
                body.run();
            } finally {
                lock.unlock();
            }
        };
    }

    private static void assertHolderGoesAhead(Consumer<Runnable> locked) {
        try (var busy = new BusyScheduler(Scheduler.Policy.RESPONSIVE)) {
            for (int trial = 0; trial < TRIALS; trial++) {
                var holderSawTurn = new AtomicInteger(-1);
                var release = new AtomicBoolean();
                busy.scheduler.go(() -> locked.accept(() -> Spin.preemptiblyUntil(() -> {
                    holderSawTurn.set(busy.turns.get());
                    return release.get();
                })));
                Await.until(() -> holderSawTurn.get() >= 0 && busy.turns.get() > holderSawTurn.get());
                release.set(true);
                int waited = busy.scheduler.run(() -> {
                    int before = busy.turns.get();
                    var acquiredAt = new AtomicInteger();
                    locked.accept(() -> acquiredAt.set(busy.turns.get()));
                    return acquiredAt.get() - before;
                });
                assertThat(waited).isLessThan(LOOPS / 3);
            }
        }
    }
}
