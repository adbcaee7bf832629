package dev.treadle.kit;

import static dev.treadle.Go.go;
import static dev.treadle.kit.Failures.expect;
import static java.net.InetAddress.getLoopbackAddress;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Real I/O and other threads: an answer is waited for, and silence gets a message that names the call. */
@ConcurrentTest
class OutsideIT {
    private final Explorer hasty = new Explorer().seeds(1).patience(ofMillis(20));
    private final Explorer patient =
            new Explorer().seeds(1).patience(ofSeconds(30)).timeLimit(ofSeconds(40));

    /** Keeps the outside threads silent until the test is over. */
    private final CompletableFuture<String> end = new CompletableFuture<>();

    private final CountDownLatch holding = new CountDownLatch(1);

    @AfterEach
    void releaseOutsiders() {
        end.complete("");
    }

    @Test
    void aSilentSocketIsNamedAndStopsTheClock() throws Exception {
        try (var server = new ServerSocket(0, 1, getLoopbackAddress())) {
            expectOutside("goroutine 2 is in ServerSocket.accept at", () -> {
                go(() -> server.accept().close());
                Go.sleep(ofHours(1));
            });
        }
    }

    @Test
    void goroutinesCanTalkOverLoopback() {
        patient.run(() -> {
            try (var server = new ServerSocket(0, 1, getLoopbackAddress())) {
                go(() -> {
                    try (var client = new Socket(getLoopbackAddress(), server.getLocalPort())) {
                        client.getOutputStream().write(42);
                    }
                });
                try (var accepted = server.accept()) {
                    assertThat(accepted.getInputStream().read()).isEqualTo(42);
                }
            }
        });
    }

    @Test
    void aBlockedCarrierIsNamedAtTheTimeLimit() throws Exception {
        Process child = new ProcessBuilder("cat").start();
        try {
            assertThat(expect(
                            Kind.TIME_LIMIT,
                            () -> hasty.timeLimit(ofSeconds(1))
                                    .run(() -> child.getInputStream().read())))
                    .hasMessageContaining("InputStream.read at dev.treadle.kit.OutsideIT");
            expectOutside("Process.waitFor", child::waitFor);
        } finally {
            child.destroy();
        }
    }

    @Test
    void joiningAPlatformThreadIsNamed() {
        Thread outsider = Thread.ofPlatform().start(end::join);
        expectOutside("Thread.join at", () -> outsider.join(ofHours(1)));
    }

    @Test
    void aPoolThatNeverAnswersIsNoDeadlock() {
        var pool = Executors.newSingleThreadExecutor();
        assertThat(expect(
                        Kind.OUTSIDE_WAIT,
                        () -> hasty.run(() -> pool.submit(end::join).get())))
                .hasMessageContainingAll("waits in FutureTask.get at", "outside the test in", ".submit at");
        pool.shutdown();
    }

    @Test
    void theClockWaitsForWorkThatWasHandedOut() {
        try (var threads = Executors.newSingleThreadExecutor();
                var forkJoin = new ForkJoinPool(1)) {
            // In the later rounds the workers exist already.
            patient.seeds(3).run(() -> {
                CompletableFuture.runAsync(OutsideIT::takeRealTime, threads).get(1, HOURS);
                assertThat(Bubble.elapsed()).isZero();
            });
            patient.seeds(3)
                    .run(() -> CompletableFuture.runAsync(OutsideIT::takeRealTime, forkJoin)
                            .get(1, HOURS));
        }
    }

    @Test
    void theClockWaitsForAWorkerThatNeededNoWaking() {
        try (var pool = Executors.newSingleThreadExecutor()) {
            var submitted = new CompletableFuture<Boolean>();
            pool.execute(() -> {
                while (!submitted.isDone()) Thread.onSpinWait();
            });
            patient.seeds(1).run(() -> {
                var answer = CompletableFuture.runAsync(OutsideIT::takeRealTime, pool);
                submitted.complete(true);
                answer.get(1, HOURS);
                assertThat(Bubble.elapsed()).isZero();
            });
        }
    }

    @Test
    void aTimeoutThatOvertookAnOutsideThreadSaysSo() {
        assertThatThrownBy(() -> Bubble.run(() -> {
                    Bubble.withRealThreads(() -> Thread.ofPlatform().start(end::join));
                    end.get(5, MILLISECONDS);
                }))
                .isInstanceOf(TimeoutException.class)
                .satisfies(thrown -> assertThat(thrown.getSuppressed()[0])
                        .hasMessageContaining("handed work to a thread outside the test in ThreadBuilders"));
    }

    @Test
    void aThreadFromBeforeTheTestIsNamedOrWaitedFor() throws Exception {
        Channel<String> channel = Channel.unbuffered();
        Thread producer = Thread.ofPlatform().daemon(false).name("producer").start(() -> {
            holding.countDown();
            while (!end.isDone()) takeRealTime();
            takeRealTime();
            channel.send("late");
        });
        holding.await();
        assertThat(expect(Kind.OUTSIDE_WAIT, () -> hasty.run(channel::receive)))
                .hasMessageContainingAll("waits in Channel.receive", "At work outside: thread \"producer\"");
        patient.run(() -> {
            end.complete("");
            assertThat(channel.receive()).isEqualTo("late");
        });
        producer.join();
    }

    @Test
    @SuppressWarnings("WaitNotInLoop")
    void signallingADaemonHandsWorkOut() throws Exception {
        var lock = new ReentrantLock();
        Condition work = lock.newCondition();
        Thread.ofPlatform()
                .daemon()
                .start(() -> Bug.holding(lock, () -> {
                    holding.countDown();
                    work.awaitUninterruptibly();
                    end.join();
                }));
        holding.await();
        Bug.holding(lock, () -> {}); // It waits for the signal now.
        assertThat(expect(
                        Kind.OUTSIDE_WAIT,
                        () -> hasty.run(() -> {
                            Bug.holding(lock, work::signal);
                            end.get();
                        })))
                .hasMessageContaining("signal at");
    }

    @Test
    void aPendingTaskOfAnOutsideTimerIsNoDeadlock() throws InterruptedException {
        var worker = new CompletableFuture<Thread>();
        var pool = Executors.newScheduledThreadPool(1, task -> {
            worker.complete(Thread.ofPlatform().daemon(false).name("later").unstarted(task));
            return worker.join();
        });
        try {
            var _ = pool.schedule(() -> {}, 1, HOURS);
            Await.until(() -> worker.join().getState() == Thread.State.TIMED_WAITING);
            assertThat(expect(Kind.OUTSIDE_WAIT, () -> hasty.run(end::get))).hasMessageContaining("thread \"later\"");
        } finally {
            pool.shutdownNow();
            worker.join().join(); // Or the next test would find it at work.
        }
    }

    @Test
    void aLockThatAnOutsiderHoldsIsNamed() throws Exception {
        var lock = new ReentrantLock();
        var monitor = new Object();
        Thread.ofPlatform()
                .start(() -> Bug.holding(lock, () -> {
                    synchronized (monitor) {
                        holding.countDown();
                        end.join();
                    }
                }));
        holding.await();
        expectOutside("ReentrantLock.lockInterruptibly", lock::lockInterruptibly);
        expectOutside("goroutine 1 is in dev.treadle.kit.OutsideIT.lambda", () -> {
            synchronized (monitor) {
                end.complete("");
            }
        });
    }

    private void expectOutside(String call, Task<?> test) {
        assertThat(expect(Kind.OUTSIDE_WAIT, () -> hasty.run(test))).hasMessageContainingAll(call, "after PT0S");
    }

    /** Only makes the wrong outcome likely; the right one does not depend on it. */
    private static void takeRealTime() {
        LockSupport.parkNanos(ofMillis(10).toNanos());
    }
}
