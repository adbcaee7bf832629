package dev.treadle;

import static dev.treadle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Cooperative;
import dev.treadle.testing.OneP;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** States, queues and the order of finding work. */
@ConcurrentTest
class QueueRulesTest {
    @Test
    void g2AGoroutineGoesFromRunnableThroughWaitingToDead() {
        assertThat(OneP.<Thread.State>log(log -> {
                    Channel<String> channel = Channel.unbuffered();
                    Goroutine other = go(() -> channel.receive());
                    log.add(other.thread().getState());
                    Go.gosched();
                    log.add(other.thread().getState());
                    channel.send("on");
                    log.add(other.thread().getState());
                    other.join();
                    log.add(other.thread().getState());
                }))
                .containsExactly(
                        Thread.State.RUNNABLE, Thread.State.WAITING, Thread.State.RUNNABLE, Thread.State.TERMINATED);
    }

    @Test
    void g3AtMostNRunAtOnceAndWaitingOnesHoldNoThread() {
        var running = new AtomicInteger();
        var most = new AtomicInteger();
        Channel<String> gate = Channel.unbuffered();
        try (var scheduler = Cooperative.withProcs(3)) {
            var all = IntStream.range(0, 2000)
                    .mapToObj(_ -> scheduler.go(() -> {
                        for (int i = 0; i < 10; i++) {
                            most.accumulateAndGet(running.incrementAndGet(), Math::max);
                            running.decrementAndGet();
                            Go.gosched();
                        }
                        var _ = gate.receiveOrNull();
                    }))
                    .toList();
            all.forEach(Await::parked);
            Await.until(() -> scheduler.stats().idleProcs() == 3);
            SchedulerStats stats = scheduler.stats();
            gate.close();
            // A goroutine that met a collection or a class load may have lost its P for that long.
            assertThat((long) most.get()).isBetween(1L, 3 + stats.handOffs());
            assertThat((long) stats.threads()).isLessThanOrEqualTo(8 + stats.handOffs());
        }
    }

    @Test
    void g4AParkThatIsRefusedKeepsTheP() {
        assertThat(OneP.<String>log(log -> {
                    go(() -> log.add("other"));
                    LockSupport.unpark(Thread.currentThread());
                    LockSupport.park();
                    log.add("parker");
                }))
                .containsExactly("parker", "other");
    }

    @Test
    void g5IdsAreUniqueAndTheCountFollows() {
        Set<Long> ids = ConcurrentHashMap.newKeySet();
        try (var scheduler = Scheduler.builder().maxProcs(4).build()) {
            for (int i = 0; i < 8; i++) {
                ids.add(scheduler
                        .go(() -> IntStream.range(0, 999)
                                .forEach(_ -> ids.add(go(() -> {}).id())))
                        .id());
            }
        }
        assertThat(ids).hasSize(8000);
        assertThat(OneP.<Integer>log(log -> {
                    for (int i = 0; i < 5; i++) go(() -> {});
                    log.add(Go.numGoroutine());
                }))
                .containsExactly(6);
    }

    @Test
    void q1q2f3TheLastSpawnRunsFirstAndTheRestInOrder() {
        assertThat(OneP.<Integer>log(log -> spawn(5, log))).containsExactly(5, 1, 2, 3, 4);
    }

    @Test
    void q2AWokenGoroutineTakesRunnext() {
        assertThat(OneP.<String>log(log -> {
                    Channel<String> channel = Channel.unbuffered();
                    go(() -> log.add(channel.receive()));
                    Go.gosched();
                    go(() -> log.add("spawned"));
                    channel.send("woken");
                }))
                .containsExactly("woken", "spawned");
    }

    @Test
    void q3AFullRingSendsItsOlderHalfAndTheNewcomerToTheGlobalQueue() {
        List<Integer> lengths = OneP.log(log -> {
            for (int count : new int[] {257, 1}) {
                spawn(count, new ArrayList<>());
                log.addAll(
                        List.of(Go.stats().localQueues().getFirst(), Go.stats().globalQueue()));
            }
        });
        assertThat(lengths).containsExactly(256, 0, 128, 129);
    }

    @Test
    void q4AYieldGoesBehindTheRing() {
        assertThat(OneP.<Integer>log(log -> {
                    spawn(3, log);
                    Go.gosched();
                    log.add(0);
                }))
                .containsExactly(3, 1, 2, 0);
    }

    @Test
    void q5APTakesABatchOfAtMost128() {
        List<Integer> rings = OneP.log(log -> {
            for (int i = 0; i < 1000; i++)
                go(() -> log.add(Go.stats().localQueues().getFirst()));
        });
        int firstRefill = rings.indexOf(0) + 1;
        while (rings.get(firstRefill) == 0) firstRefill++; // F2 takes one alone.
        assertThat(rings.get(firstRefill)).isEqualTo(127);
    }

    @Test
    void f2TheGlobalQueueIsServedEvery61stSlice() {
        List<Integer> order = OneP.log(log -> spawn(258, log));
        // The oldest went to the global queue. Slice 1 was the spawner's, and 258 shared it from runnext.
        assertThat(order.getFirst()).isEqualTo(258);
        assertThat(order.indexOf(1)).isEqualTo(61);
        assertThat(order.indexOf(2)).isEqualTo(122);
    }

    @ParameterizedTest
    @EnumSource
    void q6AChainOfWakeUpsSharesOneSlice(Scheduler.Policy policy) {
        var stop = new AtomicBoolean();
        try (var scheduler = Scheduler.builder().maxProcs(1).policy(policy).build()) {
            int handOffs = scheduler.run(() -> {
                Channel<String> ball = Channel.unbuffered();
                go(() -> stop.set(true)); // Displaced to the ring, behind a chain that never ends by itself.
                go(() -> ball.forEach(_ -> {}));
                int count = 0;
                for (; !stop.get(); count++) ball.send("ping");
                ball.close();
                return count;
            });
            assertThat(handOffs).isPositive();
        }
    }

    @ParameterizedTest
    @EnumSource
    void f1NeitherEndlessSpawnsNorYieldsStarveASleeper(Scheduler.Policy policy) {
        var stop = new AtomicBoolean();
        var links = new LongAdder();
        try (var scheduler = Scheduler.builder().maxProcs(2).policy(policy).build()) {
            for (int i = 0; i < 4; i++) scheduler.go(() -> chain(stop, links));
            for (int i = 0; i < 3000; i++) {
                scheduler.go(() -> {
                    while (!stop.get()) Go.gosched();
                });
            }
            scheduler.run(() -> {
                for (int i = 0; i < 3; i++) Thread.sleep(1);
                stop.set(true);
            });
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        assertThat(links.sum()).isPositive();
    }

    private static void chain(AtomicBoolean stop, LongAdder links) {
        links.increment();
        if (!stop.get()) go(() -> chain(stop, links));
    }

    private static void spawn(int count, List<Integer> log) {
        IntStream.rangeClosed(1, count).forEach(number -> go(() -> log.add(number)));
    }
}
