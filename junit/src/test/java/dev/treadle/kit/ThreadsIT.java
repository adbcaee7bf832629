package dev.treadle.kit;

import static dev.treadle.kit.Failures.expect;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTimeout;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.treadle.Go;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explore;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.junit.VirtualTime;
import dev.treadle.testing.ConcurrentTest;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RecursiveTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The platform threads and the pools of a test run in its bubble. */
@ConcurrentTest
class ThreadsIT {
    private static final Duration HOUR = ofHours(1);

    private final Explorer explorer = new Explorer().seeds(16);
    private final ExecutorService inAField = Executors.newFixedThreadPool(2);

    @AfterEach
    void closeThePool() {
        inAField.close();
    }

    static Stream<Named<Supplier<ExecutorService>>> pools() {
        return Stream.of(
                Named.of("fixed", () -> Executors.newFixedThreadPool(2)),
                Named.of("cached", Executors::newCachedThreadPool),
                Named.of("scheduled", () -> Executors.newScheduledThreadPool(2)),
                Named.of("a thread for each task", () -> Executors.newThreadPerTaskExecutor(Thread::new)),
                Named.of("fork-join", () -> new ForkJoinPool(2)),
                Named.of("common", ForkJoinPool::commonPool));
    }

    @ParameterizedTest
    @MethodSource("pools")
    void aPoolRunsTwoTasksAtOnceInVirtualTime(Supplier<ExecutorService> pools) {
        explorer.run(() -> {
            try (ExecutorService pool = pools.get()) {
                sleepTwiceOn(pool);
            }
            assertThat(Bubble.elapsed()).isEqualTo(HOUR);
        });
    }

    @Explore(seeds = 4)
    void soDoesAPoolInAField() throws Exception {
        sleepTwiceOn(inAField);
    }

    static Stream<Named<Task<?>>> delaysOfAnHour() {
        return Stream.of(
                Named.of(
                        "a thread",
                        () -> Thread.ofPlatform().start(() -> Go.sleep(HOUR)).join()),
                Named.of(
                        "async stages",
                        () -> CompletableFuture.runAsync(() -> Go.sleep(ofMinutes(20)))
                                .thenRunAsync(() -> Go.sleep(ofMinutes(40)))
                                .join()),
                Named.of(
                        "orTimeout",
                        () -> assertThat(new CompletableFuture<Throwable>()
                                        .orTimeout(1, HOURS)
                                        .exceptionally(failure -> failure)
                                        .join())
                                .isInstanceOf(TimeoutException.class)),
                Named.of(
                        "delayedExecutor",
                        () -> CompletableFuture.runAsync(() -> {}, CompletableFuture.delayedExecutor(1, HOURS))
                                .join()),
                Named.of("awaitQuiescence", () -> {
                    ForkJoinPool.commonPool().execute(() -> Go.sleep(HOUR));
                    assertThat(ForkJoinPool.commonPool().awaitQuiescence(1, MINUTES))
                            .isFalse();
                    assertThat(ForkJoinPool.commonPool().awaitQuiescence(2, HOURS))
                            .isTrue();
                }),
                Named.of("java.util.Timer", () -> {
                    var fired = new CountDownLatch(2);
                    var timer = new Timer();
                    timer.scheduleAtFixedRate(timerTask(fired::countDown), HOUR.toMillis() / 2, HOUR.toMillis() / 2);
                    fired.await();
                    timer.cancel();
                }),
                Named.of("StructuredTaskScope", ThreadsIT::timeOutAScope));
    }

    @ParameterizedTest
    @MethodSource("delaysOfAnHour")
    void aDelayTakesExactlyItsTime(Task<?> delay) {
        explorer.run(() -> {
            delay.run();
            assertThat(Bubble.elapsed()).isEqualTo(HOUR);
        });
    }

    static Stream<Named<Supplier<ScheduledExecutorService>>> schedulers() {
        return Stream.of(
                Named.of("threads", Executors::newSingleThreadScheduledExecutor),
                Named.of("fork-join", () -> new ForkJoinPool(1)),
                Named.of("common", ForkJoinPool::commonPool));
    }

    @ParameterizedTest
    @MethodSource("schedulers")
    void periodicTasksKeepTheirRateOrTheirDelay(Supplier<ScheduledExecutorService> schedulers) {
        explorer.run(() -> {
            var minutes = new ArrayList<Long>();
            Runnable task = () -> {
                minutes.add(Bubble.elapsed().toMinutes());
                Go.sleep(ofMinutes(1));
            };
            try (ScheduledExecutorService scheduler = schedulers.get()) {
                var atRate = scheduler.scheduleAtFixedRate(task, 5, 10, MINUTES);
                Thread.sleep(ofMinutes(30));
                atRate.cancel(false);
                var withDelay = scheduler.scheduleWithFixedDelay(task, 5, 10, MINUTES);
                Thread.sleep(ofMinutes(30));
                withDelay.cancel(false);
                Thread.sleep(HOUR);
            }
            assertThat(minutes).containsExactly(5L, 15L, 25L, 35L, 46L, 57L);
        });
    }

    @Test
    void forkedTasksStayInTheirPoolAndReplay() {
        Task<?> test = () -> {
            try (var pool = new ForkJoinPool(3)) {
                var leaves = CompletableFuture.supplyAsync(() -> new Leaves(pool, 3).compute(), pool);
                assertThat(leaves.get()).isEqualTo(8);
            }
        };
        for (long seed = 1; seed <= 16; seed++) {
            assertThat(explorer.replay(seed, test)).isEqualTo(explorer.replay(seed, test));
        }
    }

    @Test
    @VirtualTime
    void aSubclassOfThreadKeepsItsIdentityAndItsLifeCycle() throws Exception {
        var user = new InheritableThreadLocal<String>();
        user.set("ann");
        var seen = new ArrayList<Object>();
        var thread = new Thread("own") {
            @Override
            public void run() {
                seen.addAll(List.of(currentThread(), user.get()));
                LockSupport.park();
                assertThrows(InterruptedException.class, () -> Thread.sleep(HOUR));
            }
        };
        thread.start();
        Bubble.awaitBlocked();
        assertThat(seen).containsExactly(thread, "ann");
        assertThat(thread.isAlive()).isTrue();
        assertThat(thread.isDaemon()).isFalse();
        assertThat(thread.getState()).isEqualTo(Thread.State.WAITING);
        assertThat(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("park"));
        assertThrows(IllegalThreadStateException.class, thread::start);
        LockSupport.unpark(thread);
        assertThat(thread.join(ofMinutes(1))).isFalse();
        thread.interrupt();
        thread.join();
        assertThat(thread.getState()).isEqualTo(Thread.State.TERMINATED);
        assertThat(Bubble.elapsed()).isEqualTo(ofMinutes(1));
    }

    @Test
    @VirtualTime
    @SuppressWarnings("ThreadPriorityCheck")
    void aThreadKeepsAnEarlyInterruptAndItsOwnFramesAndPassesOnItsGroup() throws Exception {
        var seen = new ArrayList<Object>();
        var group = new ThreadGroup("own");
        Thread thread = Thread.ofPlatform().group(group).priority(3).unstarted(() -> {
            var child = new Thread(() -> {});
            seen.addAll(List.of(Thread.interrupted(), ownMethod(), child.getThreadGroup(), child.getPriority()));
        });
        thread.interrupt();
        thread.start();
        thread.join();
        assertThat(seen).containsExactly(true, "ownMethod", group, 3);
    }

    private static String ownMethod() {
        return Thread.currentThread().getStackTrace()[1].getMethodName();
    }

    @Test
    @VirtualTime
    void aLockKnowsTheThreadsThatWaitForIt() {
        var plain = new ReentrantLock();
        var shared = new ReentrantReadWriteLock();
        Bug.holding(
                plain,
                () -> Bug.holding(shared.writeLock(), () -> {
                    Thread first = Thread.ofPlatform().start(() -> Bug.holding(plain, () -> {}));
                    Thread second = Thread.ofPlatform().start(() -> Bug.holding(shared.readLock(), () -> {}));
                    Bubble.awaitBlocked();
                    assertThat(plain.hasQueuedThread(first)).isTrue();
                    assertThat(shared.hasQueuedThread(second)).isTrue();
                    assertThat(LockSupport.getBlocker(first)).isNotNull();
                }));
    }

    /** With this patience, one wait for an outsider would run into the time limit. */
    @Test
    void aWorkerThatQueuesBehindAnotherAtAFreeLockWaitsForNoOutsider() {
        explorer.seeds(100).patience(HOUR).run(() -> {
            try (var pool = Executors.newScheduledThreadPool(4)) {
                for (int i = 0; i < 4; i++) pool.execute(() -> {});
                Bubble.awaitBlocked();
            }
        });
    }

    @Test
    @VirtualTime
    void junitsAssertionsStayInTheBubble() throws Exception {
        assertThat(assertTimeoutPreemptively(HOUR, Bubble::elapsed)).isZero();
        assertThrows(AssertionError.class, () -> assertTimeoutPreemptively(HOUR, () -> Thread.sleep(ofHours(2))));
        assertThrows(AssertionError.class, () -> assertTimeout(HOUR, () -> Thread.sleep(ofHours(2))));
        var elapsed = new FutureTask<>(Bubble::elapsed);
        assertDoesNotThrow(new Thread(elapsed)::start);
        assertThat(elapsed.get()).isEqualTo(ofHours(3));
    }

    @Test
    @VirtualTime
    void aParallelStreamInAnOwnPoolUsesAllItsWorkers() throws Exception {
        try (var pool = new ForkJoinPool(8)) {
            pool.submit(() -> IntStream.range(0, 8).parallel().forEach(_ -> Go.sleep(HOUR)))
                    .get();
        }
        assertThat(Bubble.elapsed()).isEqualTo(HOUR);
    }

    @Test
    void anUncaughtExceptionGoesToTheThreadsHandlerOrElseFailsTheTest() throws Exception {
        var thrown = new IllegalStateException();
        Runnable fails = () -> {
            throw thrown;
        };
        var handled = new CompletableFuture<Throwable>();
        Bubble.run(() -> Thread.ofPlatform()
                .uncaughtExceptionHandler((_, failure) -> handled.complete(failure))
                .start(fails)
                .join());
        assertThat(handled).isCompletedWithValue(thrown);
        assertThat(expect(Kind.UNCAUGHT_EXCEPTION, () -> Bubble.run(() -> new Thread(fails).start())))
                .hasCause(thrown);
    }

    @Test
    void aThreadOrATaskThatRemainsIsALeakButAnIdleWorkerIsNot() {
        assertThat(expect(
                        Kind.LEAK,
                        () -> Bubble.run(() -> {
                            var pool = Executors.newFixedThreadPool(2);
                            pool.execute(() -> Go.sleep(HOUR));
                            pool.execute(() -> {});
                            pool.shutdown();
                            new Thread(() -> Go.sleep(HOUR), "forgotten").start();
                            ForkJoinTask.adapt(() -> Go.sleep(HOUR)).fork();
                            Executors.newCachedThreadPool().execute(() -> {});
                        })))
                .hasMessageContainingAll("3 goroutines remain", "forgotten", "commonPool")
                .hasMessageNotContaining("getTask(...)");
    }

    @Test
    @VirtualTime
    void aSpinWaitsForAnotherThreadOrForTheClock() throws Exception {
        var set = new AtomicBoolean();
        Thread setter = Thread.ofPlatform().start(() -> {
            Go.sleep(Duration.ofMillis(5));
            set.set(true);
        });
        while (!set.get()) Thread.onSpinWait();
        setter.join();
        long start = System.nanoTime();
        long reads = 0;
        while (System.nanoTime() - start < 1_000_000_000) reads++;
        assertThat(reads).isPositive();
        assertThat(Bubble.elapsed()).isBetween(Duration.ofSeconds(1), Duration.ofSeconds(2));
    }

    static TimerTask timerTask(Runnable body) {
        return new TimerTask() {
            @Override
            public void run() {
                body.run();
            }
        };
    }

    private static void sleepTwiceOn(ExecutorService pool) throws Exception {
        Callable<Duration> task = () -> {
            Thread.sleep(HOUR);
            return Bubble.elapsed();
        };
        for (var result : List.of(pool.submit(task), pool.submit(task))) {
            assertThat(result.get(2, HOURS)).isEqualTo(HOUR);
        }
    }

    /** By reflection, since the API is a preview. */
    private static void timeOutAScope() throws Exception {
        Class<?> type = Class.forName("java.util.concurrent.StructuredTaskScope");
        Class<?> joiner = Class.forName(type.getName() + "$Joiner");
        var withTimeout = Class.forName(type.getName() + "$Configuration").getMethod("withTimeout", Duration.class);
        Function<Object, Object> timeout =
                configuration -> assertDoesNotThrow(() -> withTimeout.invoke(configuration, HOUR));
        try (var scope = (AutoCloseable) type.getMethod("open", joiner, Function.class)
                .invoke(null, joiner.getMethod("awaitAll").invoke(null), timeout)) {
            type.getMethod("fork", Runnable.class).invoke(scope, (Runnable) () -> Go.sleep(ofHours(2)));
            assertThat(assertThrows(
                            InvocationTargetException.class,
                            () -> type.getMethod("join").invoke(scope)))
                    .cause()
                    .satisfies(cause ->
                            assertThat(cause.getClass().getSimpleName()).isEqualTo("TimeoutException"));
        }
    }

    @SuppressWarnings("serial")
    private static final class Leaves extends RecursiveTask<Integer> {
        private final ForkJoinPool pool;
        private final int depth;

        Leaves(ForkJoinPool pool, int depth) {
            this.pool = pool;
            this.depth = depth;
        }

        @Override
        protected Integer compute() {
            Go.sleep(ofMinutes(1));
            if (depth == 0) return pool.equals(getPool()) ? 1 : 0;
            ForkJoinTask<Integer> left = new Leaves(pool, depth - 1).fork();
            return new Leaves(pool, depth - 1).compute() + left.join();
        }
    }
}
