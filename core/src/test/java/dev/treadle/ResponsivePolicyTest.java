package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.sync.Mutex;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Measures waits in turns of busy loops, not in time, so that a loaded machine changes nothing. */
@ConcurrentTest
class ResponsivePolicyTest {
    private static final int LOOPS = 24;
    private static final int TRIALS = 5;

    /** Endless loops on one P. They reach a check through a channel call, since the tests are not woven. */
    private static final class BusyScheduler implements AutoCloseable {
        final Scheduler scheduler;
        final AtomicInteger turns = new AtomicInteger();
        final AtomicIntegerArray turnsOf = new AtomicIntegerArray(LOOPS);
        private volatile int running = -1;
        private volatile boolean stop;

        BusyScheduler(Scheduler.Policy policy) {
            scheduler = Scheduler.builder()
                    .maxProcs(1)
                    .maxDetached(0)
                    .policy(policy)
                    .build();
            IntStream.range(0, LOOPS).forEach(loop -> scheduler.go(() -> computeUntil(() -> step(loop))));
            Await.until(() -> fewestTurns() > 0);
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

    private static void computeUntil(BooleanSupplier done) {
        Channel<String> nobody = Channel.unbuffered();
        while (!done.getAsBoolean()) nobody.trySend("check");
    }

    @Test
    void newWorkGoesBeforeGoroutinesThatUseUpTheirSlices() {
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
                busy.scheduler.go(() -> locked.accept(() -> computeUntil(() -> {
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
