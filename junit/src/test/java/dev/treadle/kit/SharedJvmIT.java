package dev.treadle.kit;

import static dev.treadle.kit.Failures.expect;
import static dev.treadle.kit.ThreadsIT.timerTask;
import static java.time.Duration.ofDays;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.google.common.base.Suppliers;
import dev.treadle.Go;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What shares the JVM with bubbles keeps real time and real threads, and works after them. */
@ConcurrentTest
class SharedJvmIT {
    private static final long YEAR_2020 = Instant.parse("2020-01-01T00:00:00Z").toEpochMilli();

    private final Explorer patient =
            new Explorer().seeds(2).patience(Duration.ofSeconds(30)).timeLimit(Duration.ofSeconds(40));

    /** Is first used inside a bubble. */
    private static final class Statics {
        static final ScheduledExecutorService POOL = Executors.newSingleThreadScheduledExecutor();
        static final ForkJoinPool FORK_JOIN = new ForkJoinPool(1);
        static final Timer TIMER = new Timer(true);
        static final int SUM = IntStream.range(0, 1_000).parallel().sum();
    }

    @Test
    void staticPoolsKeepRealThreadsAndRealDelays() {
        patient.run(() -> {
            Go.sleep(ofDays(1));
            assertThat(Statics.SUM).isEqualTo(499_500);
            for (ScheduledExecutorService pool : List.of(Statics.POOL, Statics.FORK_JOIN)) {
                var now = new CompletableFuture<Long>();
                var _ = pool.schedule(() -> now.complete(System.currentTimeMillis()), 1, MILLISECONDS);
                assertThat(now.get()).isGreaterThan(YEAR_2020);
            }
        });
        patient.run(() -> {
            var task = timerTask(() -> {});
            Statics.TIMER.schedule(task, 60_000);
            assertThat(task.scheduledExecutionTime()).isGreaterThan(YEAR_2020);
            task.cancel();
        });
        Statics.POOL.close();
        Statics.FORK_JOIN.close();
    }

    @Test
    @SuppressWarnings("JavaUtilDate")
    void aThreadBesideABubbleHasTheRealClock() {
        patient.run(() -> Bubble.withRealThreads(() -> {
            try (var pool = Executors.newSingleThreadExecutor()) {
                assertThat(pool.submit(System::currentTimeMillis).get()).isGreaterThan(YEAR_2020);
                assertThat(pool.submit(() -> new Date().getTime()).get()).isGreaterThan(YEAR_2020);
                assertThat(System.currentTimeMillis()).isLessThan(YEAR_2020);
            }
        }));
    }

    @Test
    void aPoolThatABubbleHasCreatedServesLaterTestsEvenAfterAFailure() throws Exception {
        var lazy = new AtomicReference<ExecutorService>();
        expect(
                Kind.DEADLOCK,
                () -> Bubble.run(() -> {
                    lazy.set(Executors.newSingleThreadExecutor());
                    lazy.get()
                            .submit(() -> new CompletableFuture<String>().get())
                            .get();
                }));
        try (ExecutorService pool = lazy.get()) {
            assertThat(pool.submit(System::currentTimeMillis).get()).isGreaterThan(YEAR_2020);
            patient.run(
                    () -> assertThat(pool.submit(() -> "later").get(1, DAYS)).isEqualTo("later"));
        }
    }

    @Test
    void aPoolThatIsCreatedOnFirstUseIsEachBubblesInTurn() throws Exception {
        Supplier<ScheduledExecutorService> lazy = Suppliers.memoize(() -> Executors.newScheduledThreadPool(2));
        Task<?> test = () ->
                assertThat(lazy.get().schedule(Bubble::elapsed, 1, DAYS).get()).isEqualTo(ofDays(1));
        new Explorer().seeds(16).run(test);
        try (ScheduledExecutorService pool = lazy.get()) {
            assertThat(pool.submit(() -> Thread.currentThread().getStackTrace()).get())
                    .noneMatch(frame -> frame.getClassName().contains("VirtualThread"));
        }
    }

    @Test
    void whatABubbleLeavesScheduledRunsInRealTime() throws Exception {
        var fired = new CountDownLatch(4);
        var ticks = new AtomicInteger();
        var pool = new AtomicReference<ScheduledExecutorService>();
        var timer = new AtomicReference<Timer>();
        Bubble.run(() -> {
            Go.sleep(ofDays(1));
            Thread.ofPlatform().daemon().start(() -> {
                assertDoesNotThrow(() -> Thread.sleep(1));
                fired.countDown();
            });
            pool.set(Executors.newSingleThreadScheduledExecutor());
            var _ = pool.get().schedule(fired::countDown, 1, MILLISECONDS);
            CompletableFuture.delayedExecutor(1, MILLISECONDS).execute(fired::countDown);
            timer.set(new Timer());
            timer.get()
                    .scheduleAtFixedRate(
                            timerTask(ticks::incrementAndGet), 1, ofDays(1).toMillis());
            timer.get().schedule(timerTask(fired::countDown), 2);
        });
        fired.await();
        timer.get().cancel();
        pool.get().close();
        assertThat(ticks).as("it has no years to catch up on").hasValue(1);
    }

    @Test
    void aJvmThatRunsNoBubbleIsNotRewritten() throws Exception {
        assertThat(ChildJvm.agent().run(Production.class).successfulOut().lines())
                .containsExactly("false", "true");
    }

    static final class Production {
        private Production() {}

        public static void main(String[] args) {
            Go.go(() -> CompletableFuture.runAsync(System::nanoTime).join()).join();
            printWhetherHooksExist();
            Bubble.run(() -> {});
            printWhetherHooksExist();
        }

        private static void printWhetherHooksExist() {
            System.out.println(Class.forName(Thread.class.getModule(), "java.lang.TreadleTestHooks") != null);
        }
    }
}
