package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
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
        try (var scheduler = Scheduler.builder().maxProcs(1).maxDetached(0).build()) {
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
}
