package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Cooperative;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@ConcurrentTest
@EnabledOnOs(OS.LINUX)
class LockOsThreadTest {
    /** The kernel's name for the thread, as {@code PID/task/TID}. */
    private static Path nativeThread() throws IOException {
        return Files.readSymbolicLink(Path.of("/proc/thread-self"));
    }

    @Test
    void l1l2OneNativeThreadAcrossTenThousandWaitsAndNoOtherGoroutineOnIt() throws IOException {
        Set<Path> ofOthers = ConcurrentHashMap.newKeySet();
        try (var scheduler = Scheduler.builder().maxProcs(2).build()) {
            Set<Path> own = scheduler.run(() -> {
                Go.lockOSThread();
                Channel<Integer> handOver = Channel.unbuffered();
                for (int i = 0; i < 3; i++) {
                    Go.go(() -> {
                        for (var _ : handOver) ofOthers.add(nativeThread());
                    });
                }
                var seen = new HashSet<Path>();
                for (int i = 0; i < 10_000; i++) {
                    switch (i % 5) {
                        case 0 -> handOver.send(i);
                        case 1 -> Go.sleep(Duration.ofNanos(10_000));
                        case 2 -> Go.gosched();
                        case 3 -> Go.go(() -> ofOthers.add(nativeThread())).join();
                        default -> Go.blocking(() -> seen.add(nativeThread()));
                    }
                    seen.add(nativeThread());
                }
                handOver.close();
                return seen;
            });
            assertThat(own).hasSize(1).doesNotContainAnyElementsOf(ofOthers);
        }
    }

    @Test
    void l1CallsNestAndSurplusUnlocksDoNothing() throws IOException {
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            scheduler.run(() -> {
                Go.unlockOSThread();
                Go.lockOSThread();
                Go.lockOSThread();
                Go.unlockOSThread();
                assertThat(Go.run(LockOsThreadTest::nativeThread)).isNotEqualTo(nativeThread());
                Go.unlockOSThread();
                Go.unlockOSThread();
                // With one P, and a goroutine that is no longer bound, the child runs where its parent parks.
                while (!nativeThread().equals(Go.run(LockOsThreadTest::nativeThread))) Go.gosched();
            });
        }
    }

    @Test
    void l3ExitingWhileLockedEndsTheThread() throws IOException {
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            Path used = scheduler.run(() -> {
                Go.lockOSThread();
                return nativeThread();
            });
            Await.until(() -> !Files.exists(Path.of("/proc").resolve(used)));
            assertThat(scheduler.run(LockOsThreadTest::nativeThread)).isNotEqualTo(used);
        }
    }

    @Test
    void aLockedGoroutineIsPreemptedAndStaysOnItsThread() throws IOException {
        try (var scheduler = Cooperative.withProcs(1)) {
            scheduler.run(() -> {
                Go.lockOSThread();
                Path before = nativeThread();
                var otherRan = new AtomicBoolean();
                Go.go(() -> otherRan.set(true));
                Channel<String> nobody = Channel.unbuffered();
                while (!otherRan.get()) nobody.trySend("check");
                assertThat(nativeThread()).isEqualTo(before);
            });
        }
    }

    @Test
    void aVirtualThreadOfAnotherSchedulerCannotBeLocked() throws Exception {
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            executor.submit(() -> assertThatIllegalStateException()
                            .isThrownBy(Go::lockOSThread)
                            .withMessageContaining("needs a goroutine"))
                    .get();
        }
    }

    @Test
    void aLockedGoroutinesTimerFiresWhileItsPartnerKeepsTheirProcessor() throws InterruptedException {
        Channel<Boolean> calls = Channel.unbuffered();
        Channel<Boolean> answers = Channel.unbuffered();
        var slept = new AtomicBoolean();
        try (var scheduler = Scheduler.builder().maxProcs(2).build()) {
            Goroutine distant = Await.parked(scheduler.go(() -> new CountDownLatch(1).await(1, TimeUnit.HOURS)));
            distant.thread().setUncaughtExceptionHandler((_, _) -> {});
            scheduler.go(() -> {
                for (boolean spins : calls) {
                    while (spins && !slept.getAndSet(false)) Thread.onSpinWait();
                    answers.send(spins);
                }
            });
            scheduler.run(() -> {
                Go.lockOSThread();
                for (int i = 1; i <= 6000; i++) {
                    boolean sleeps = i % 300 == 0; // By then its wake-ups start no idle P.
                    calls.send(sleeps);
                    if (sleeps) Thread.sleep(1);
                    if (sleeps) slept.set(true);
                    assertThat(answers.receive()).isEqualTo(sleeps);
                }
            });
            calls.close();
            distant.thread().interrupt();
        }
    }

    @Test
    void q6AChainOfLockedGoroutinesLetsOthersRun() {
        Channel<Boolean> ping = Channel.unbuffered();
        Channel<Boolean> pong = Channel.unbuffered();
        var other = new AtomicBoolean();
        var rounds = new AtomicInteger();
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            scheduler.go(() -> {
                Go.lockOSThread();
                for (boolean ball : ping) pong.send(ball);
            });
            int late = scheduler.run(() -> {
                Go.lockOSThread();
                for (; !other.get(); rounds.incrementAndGet()) {
                    if (rounds.get() == 1000) Go.go(() -> other.set(true));
                    ping.send(true);
                    var _ = pong.receive();
                }
                ping.close();
                return rounds.get() - 1000;
            });
            assertThat(late).isLessThan(1000);
        }
    }

    @Test
    void l4TheLastThreadCannotBeLocked() throws IOException {
        try (var scheduler = Scheduler.builder().maxProcs(1).maxThreads(3).build()) {
            scheduler.run(() -> {
                Go.lockOSThread();
                Go.run(() -> assertThatIllegalStateException()
                        .isThrownBy(Go::lockOSThread)
                        .withMessageContaining("treadle.maxThreads"));
                Go.unlockOSThread();
                Path used = Go.run(() -> {
                    Go.lockOSThread(); // It ends locked, which frees its place too.
                    return nativeThread();
                });
                // The count of threads would not show that, since a spare one may take over at once.
                Await.until(() -> !Files.exists(Path.of("/proc").resolve(used)));
                Go.run(Go::lockOSThread);
            });
        }
    }
}
