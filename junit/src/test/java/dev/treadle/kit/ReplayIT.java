package dev.treadle.kit;

import static dev.treadle.kit.Failures.expect;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.ErrGroup;
import dev.treadle.Select;
import dev.treadle.Task;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Timer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ConcurrentTest
class ReplayIT {
    private static final Explorer EXPLORER = new Explorer().patience(Duration.ofSeconds(30));

    /** Every bubble takes these for a moment, as it would a logger's. */
    private static final Object SHARED_MONITOR = new Object();

    private static final Lock SHARED_LOCK = new ReentrantLock();

    /** Prints the failure of the seed that the settings choose. */
    public static void main(String[] args) {
        ScheduleFailure failure = expect(Kind.TEST_FAILED, () -> EXPLORER.run(ReplayIT::everySourceOfChance));
        System.out.print(transcript(failure));
    }

    @ParameterizedTest
    @ValueSource(longs = {3, 6})
    void aSeedGivesTheSameStepsAHundredTimes(long seed) {
        String first = transcript(seed);
        for (int i = 0; i < 100; i++) assertThat(transcript(seed)).isEqualTo(first);
    }

    @ParameterizedTest
    @ValueSource(longs = {3, 6})
    void aFreshJvmGivesThemToo(long seed) throws Exception {
        String child = ChildJvm.agent()
                .flags(
                        "-Dtreadle.test.seed=" + seed,
                        "-Dtreadle.portable=" + (seed == 6),
                        "-Djava.util.concurrent.ForkJoinPool.common.parallelism=" + seed)
                .run(ReplayIT.class)
                .successfulOut();
        assertThat(child).isEqualTo(transcript(seed));
    }

    @Test
    @Tag("slow")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void aHundredFreshJvmsGiveThemToo() throws Exception {
        for (int i = 0; i < 100; i++) aFreshJvmGivesThemToo(3);
    }

    @Test
    void samplingElsewhereInTheJvmDoesNotShiftASeed() {
        List<String> plain = transcripts();
        try (var _ = Diagnostics.sampleTimes()) {
            assertThat(transcripts()).isEqualTo(plain);
        }
    }

    @Test
    void bubblesInParallelDoNotDisturbEachOther() throws Exception {
        List<String> alone = transcripts();
        assertThat(alone).doesNotHaveDuplicates();
        Callable<List<String>> again = ReplayIT::transcripts;
        try (var threads = Executors.newFixedThreadPool(4)) {
            for (Future<List<String>> result : threads.invokeAll(List.of(again, again, again, again))) {
                assertThat(result.get()).isEqualTo(alone);
            }
        }
    }

    @Test
    void aPoolsShutdownReplays() {
        Task<?> test = () -> {
            try (var pool = Executors.newScheduledThreadPool(4)) {
                for (int i = 0; i < 4; i++) {
                    var _ = pool.schedule(() -> {}, i, TimeUnit.SECONDS);
                }
            }
        };
        for (long seed = 1; seed <= 16; seed++) {
            assertThat(EXPLORER.replay(seed, test)).isEqualTo(EXPLORER.replay(seed, test));
        }
    }

    /** Collecting one of these would end its timer or its thread, and so change the steps that follow. */
    @Test
    void theCollectorTakesNoContextPoolOrTimerUntilTheBubbleEnds() {
        var dropped = new ArrayList<WeakReference<?>>();
        Bubble.run(() -> {
            dropped.addAll(dropAContextAPoolAndATimer());
            System.gc();
            assertThat(dropped).noneMatch(reference -> reference.refersTo(null));
        });
        Await.until(() -> {
            System.gc();
            return dropped.stream().allMatch(reference -> reference.refersTo(null));
        });
    }

    private static List<WeakReference<?>> dropAContextAPoolAndATimer() {
        var context = Context.background().withTimeout(Duration.ofHours(1));
        context.withCancel().close();
        var pool = Executors.newSingleThreadExecutor();
        pool.execute(() -> {});
        return List.of(new WeakReference<>(context), new WeakReference<>(pool), new WeakReference<>(new Timer()));
    }

    @Test
    void theSeedDecidesWhichCaseWins() {
        var winners = new HashSet<String>();
        EXPLORER.seeds(50).run(() -> {
            Channel<String> ready = Channel.buffered(1);
            winners.add(Select.select(
                    ready.onSend("", () -> "a"), ready.onSend("", () -> "b"), ready.onSend("", () -> "c")));
        });
        assertThat(winners).containsExactlyInAnyOrder("a", "b", "c");
    }

    private static List<String> transcripts() {
        return LongStream.rangeClosed(1, 24).mapToObj(ReplayIT::transcript).toList();
    }

    private static String transcript(long seed) {
        return transcript(expect(Kind.TEST_FAILED, () -> EXPLORER.replay(seed, ReplayIT::everySourceOfChance)));
    }

    private static String transcript(ScheduleFailure failure) {
        assertThat(failure).hasRootCauseExactlyInstanceOf(IllegalStateException.class);
        return failure.getCause() + "\n" + String.join("\n", failure.steps());
    }

    /** Always fails, with the order in which things happened. */
    private static void everySourceOfChance() throws InterruptedException {
        var events = new ArrayList<String>();
        var monitor = new Object();
        var queue = new ArrayBlockingQueue<Integer>(1);
        Channel<Integer> left = Channel.buffered(4);
        Channel<Integer> right = Channel.buffered(4);
        try (var context = Context.background().withTimeout(ofMillis(100));
                var group = new ErrGroup(context)) {
            for (int i = 0; i < 4; i++) {
                int worker = i;
                group.go(() -> {
                    useSharedLocks();
                    Thread.sleep(ThreadLocalRandom.current().nextInt(2));
                    synchronized (monitor) {
                        events.add(Select.select(left.onSend(worker, () -> "L"), right.onSend(worker, () -> "R")));
                        monitor.notifyAll();
                        monitor.wait(1);
                    }
                    queue.put(worker);
                });
            }
            for (int i = 0; i < 4; i++) events.add(String.valueOf(queue.take()));
            group.await();
        }
        throw new IllegalStateException(events + " " + plainJava() + " " + Bubble.elapsed());
    }

    /** Races in platform threads, pools and futures. */
    private static String plainJava() {
        var state = new JavaBug.State();
        var account = new JavaBug.Account();
        var order = new ConcurrentLinkedQueue<String>();
        try (var pool = Executors.newFixedThreadPool(2);
                var timer = Executors.newSingleThreadScheduledExecutor();
                var forkJoin = new ForkJoinPool(2)) {
            var tasks = new ArrayList<CompletableFuture<Boolean>>();
            for (Executor executor :
                    List.<Executor>of(pool, pool, timer, forkJoin, forkJoin, ForkJoinPool.commonPool())) {
                String name = "task " + tasks.size();
                tasks.add(CompletableFuture.supplyAsync(
                                () -> {
                                    for (int i = 0; i < 20; i++) state.plain++;
                                    account.add(state.visible);
                                    state.visible = account.balance();
                                    return order.add(name);
                                },
                                executor)
                        .completeOnTimeout(false, 2, TimeUnit.MILLISECONDS));
            }
            tasks.forEach(task -> order.add(task.join().toString()));
        }
        ForkJoinPool.commonPool().awaitQuiescence(1, TimeUnit.HOURS);
        IntStream.range(0, 16).parallel().mapToObj(String::valueOf).forEach(order::add);
        var sorted = new ConcurrentSkipListSet<Integer>((left, right) -> {
            state.plain++;
            return left.compareTo(right);
        });
        IntStream.range(0, 12).forEach(sorted::add);
        return order + " " + state.plain + " " + state.visible + " " + Math.random() + " " + new Random().nextInt();
    }

    private static void useSharedLocks() {
        for (int i = 0; i < 200; i++) {
            synchronized (SHARED_MONITOR) {
                Thread.onSpinWait();
            }
        }
        Bug.holding(SHARED_LOCK, () -> {});
    }
}
