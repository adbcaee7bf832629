package dev.treadle;

import static dev.treadle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Cooperative;
import dev.treadle.testing.Spin;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sysmon, slices and blocking calls, with Linux's probe and with the portable one. */
@ConcurrentTest
@EnabledOnOs(OS.LINUX)
class HandOffTest {
    private static final Duration MILLISECOND = Duration.ofMillis(1);

    @Test
    void y1y3BlockingGivesThePAwayAtOnceAndY2TakesOneBack() throws IOException {
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            int after = scheduler.run(() -> {
                var ran = new AtomicBoolean();
                go(() -> ran.set(true));
                Go.blocking(() -> {
                    assertThat(Go.stats().handOffs()).isPositive();
                    Spin.until(ran::get);
                });
                return Go.stats().idleProcs() + Go.stats().blocked();
            });
            assertThat(after).isZero();
            assertThatThrownBy(() -> scheduler.run(() -> Go.blocking(() -> Files.readString(Path.of("/no/such")))))
                    .isInstanceOf(NoSuchFileException.class);
        }
    }

    @ParameterizedTest
    @EnumSource
    void m4OurCallsYieldOnceTheSliceHasExpired(Scheduler.Policy policy) {
        var turn = new AtomicInteger();
        var scheduler = Cooperative.withoutSuspension(
                Scheduler.builder().maxProcs(1).maxDetached(0).policy(policy));
        try (scheduler) {
            for (int i = 0; i < 3; i++) {
                int own = i;
                scheduler.go(() -> {
                    for (int lap = own; lap < 9; lap += 3) {
                        int wanted = lap;
                        Spin.preemptiblyUntil(() -> turn.get() == wanted);
                        turn.incrementAndGet();
                    }
                });
            }
        }
        assertThat(scheduler.stats().preemptions()).isGreaterThanOrEqualTo(4);
    }

    @Test
    void g3LoopsThatReachNoCheckAreDetachedUpToTheCap() {
        var started = new AtomicInteger();
        var stop = new AtomicBoolean();
        try (var scheduler =
                Cooperative.withoutSuspension(Scheduler.builder().maxProcs(1).maxDetached(3))) {
            for (int i = 0; i < 6; i++) {
                scheduler.go(() -> {
                    started.incrementAndGet();
                    Spin.until(stop::get);
                });
            }
            Await.until(() -> started.get() >= 4);
            Go.sleep(Duration.ofMillis(200)); // Many slices, in which no fifth may start.
            SchedulerStats stats = scheduler.stats();
            int count = started.get();
            stop.set(true);
            assertThat((long) count).isLessThanOrEqualTo(4 + stats.handOffs());
            assertThat(stats.detaches() + stats.handOffs()).isGreaterThanOrEqualTo(3);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void m1m5CallsThatNobodyAnnouncedLoseTheirP(boolean portable) throws Exception {
        String out = ChildJvm.library()
                .flags("-Dtreadle.portable=" + portable, "--enable-native-access=ALL-UNNAMED")
                .run(Unannounced.class)
                .successfulOut();
        assertThat(out.lines()).containsExactly("read", "native", "waitFor", "initializer", "pinned");
    }

    /** On one P, each call can end only if a goroutine that starts later gets to run. */
    static final class Unannounced {
        private static final CountDownLatch INITIALIZED = new CountDownLatch(1);
        private static volatile boolean running;

        static void main() throws Exception {
            Process cat = new ProcessBuilder("cat").start();
            freedBy(
                    "read",
                    () -> cat.getInputStream().read(),
                    () -> cat.getOutputStream().close());
            running = true;
            freedBy(
                    "native",
                    () -> {
                        while (running) Native.sleep(20_000);
                    },
                    () -> running = false);
            Process other = new ProcessBuilder("cat").start();
            freedBy("waitFor", other::waitFor, () -> other.getOutputStream().close());
            freedBy(
                    "initializer",
                    () -> {
                        go(() -> Slow.touch());
                        Slow.touch();
                    },
                    INITIALIZED::countDown);
            var lock = new Semaphore(0);
            Pinned.wait = lock::acquireUninterruptibly;
            freedBy("pinned", Pinned.Holder::touch, lock::release);
        }

        private static void freedBy(String name, Task<?> blocks, Task<?> frees) {
            try (var scheduler = Cooperative.withProcs(1)) {
                scheduler
                        .go(() -> {
                            go(() -> {
                                Go.sleep(MILLISECOND.multipliedBy(30));
                                frees.run();
                            });
                            blocks.run();
                        })
                        .join();
            }
            IO.println(name);
        }

        private static final class Slow {
            static {
                while (INITIALIZED.getCount() > 0) LockSupport.parkNanos(1_000_000);
            }

            static void touch() {}
        }

        private static final class Pinned {
            static Runnable wait;

            /** An initializer's native frame pins the goroutine. */
            static final class Holder {
                static {
                    wait.run();
                }

                static void touch() {}
            }
        }
    }

    @Test
    void w5ThreeHundredNativeCallsOverlapAndTheirThreadsRetire() throws Exception {
        String out = ChildJvm.library()
                .flags("--enable-native-access=ALL-UNNAMED")
                .run(Overlap.class)
                .successfulOut();
        assertThat(out).isEqualTo("300 at once\nretired\n");
    }

    static final class Overlap {
        static void main() {
            var inside = new AtomicInteger();
            var all = new WaitGroup();
            for (int i = 0; i < 300; i++) {
                all.go(() -> {
                    inside.incrementAndGet();
                    while (inside.get() < 300) Native.sleep(100_000);
                });
            }
            all.await();
            IO.println(inside + " at once");
            Await.until(() -> Go.stats().threads() <= Go.maxProcs() + 2);
            IO.println("retired");
        }
    }

    @Test
    void threadsStayBoundedUnderAThousandGzipJobs() {
        byte[] data = new byte[50_000];
        new Random(1).nextBytes(data);
        var scheduler = Scheduler.builder().maxProcs(2).build();
        try (scheduler) {
            for (int i = 0; i < 1000; i++) {
                scheduler.go(() -> {
                    try (var out = new GZIPOutputStream(OutputStream.nullOutputStream())) {
                        out.write(data);
                    }
                });
            }
        }
        // The Ps' own, the cap of 16 detached, and as many again for those that met in a lock of the JDK's.
        assertThat(scheduler.stats().threadsCreated()).isLessThanOrEqualTo(40);
    }

    @Test
    void m2SysmonSleepsLongWhileAllPsAreIdle() throws Exception {
        try (var scheduler = Scheduler.builder().name("resting").maxProcs(2).build()) {
            scheduler.run(() -> Go.sleep(MILLISECOND));
            Thread sysmon = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("resting-sysmon"))
                    .findAny()
                    .orElseThrow();
            LongSupplier parks = () -> ManagementFactory.getThreadMXBean()
                    .getThreadInfo(sysmon.threadId())
                    .getWaitedCount();
            long before;
            do { // At its slowest pace otherwise, it would park 30 times.
                before = parks.getAsLong();
                Thread.sleep(300);
            } while (parks.getAsLong() - before > 1);
            assertThat(sysmon.isAlive()).isTrue();
        }
    }

    @Test
    void m3ALongCollectionOrAStopDetachesNothingAndStartsNoThread() throws Exception {
        String out = ChildJvm.library()
                .flags("-XX:+UseSerialGC", "-Xmx1g")
                .run(Collected.class)
                .successfulOut();
        assertThat(out).isEqualTo("0 detaches, 0 hand-offs, 0 threads\n");
    }

    static final class Collected {
        static final List<int[]> LIVE = new ArrayList<>();

        static void main() throws Exception {
            Process stopper =
                    new ProcessBuilder("sh", "-c", "read go; kill -STOP $PPID; sleep 0.5; kill -CONT $PPID").start();
            for (int i = 0; i < 3_000_000; i++) LIVE.add(new int[1]);
            var rounds = new AtomicLong();
            for (int i = 0; i < 8; i++) {
                go(() -> {
                    while (rounds.incrementAndGet() > 0) Go.gosched();
                });
            }
            Await.until(() -> rounds.get() > 1_000_000);
            SchedulerStats before = Go.stats();
            for (int i = 0; i < 3; i++) {
                System.gc();
                Thread.sleep(20);
            }
            stopper.getOutputStream().close();
            stopper.waitFor();
            Thread.sleep(50);
            SchedulerStats after = Go.stats();
            IO.println("%d detaches, %d hand-offs, %d threads"
                    .formatted(
                            after.detaches() - before.detaches(),
                            after.handOffs() - before.handOffs(),
                            after.threadsCreated() - before.threadsCreated()));
        }
    }

    @SuppressWarnings("restricted")
    private static final class Native {
        private static final MethodHandle USLEEP = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("usleep"),
                        FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT));

        static void sleep(int micros) {
            try {
                var _ = (int) USLEEP.invokeExact(micros);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }
    }
}
