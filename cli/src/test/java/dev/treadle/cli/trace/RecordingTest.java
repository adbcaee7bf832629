package dev.treadle.cli.trace;

import static dev.treadle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Scheduler;
import dev.treadle.cli.trace.Step.Action;
import dev.treadle.diagnostics.FlightRecorder;
import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.diagnostics.Trace;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Spin;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the API records of real schedulers. */
@ConcurrentTest
class RecordingTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void aMixOfEverythingKeepsTheRulesAndTheSchedulersOwnCounts(Scheduler.Policy policy) throws Exception {
        Path file = directory.resolve("mix.jfr");
        SchedulerStats stats;
        try (var _ = Trace.start(file)) {
            var scheduler = Scheduler.builder().maxProcs(3).policy(policy).build();
            try (scheduler) {
                scheduler.run(() -> mix(new Random(1), 700));
            }
            stats = scheduler.stats();
        }
        Analysis analysis = Recorded.sound(file).analysis();
        assertThat(analysis.count(Action.CREATE)).isEqualTo(stats.goroutinesCreated());
        assertThat(analysis.count(Action.END)).isEqualTo(stats.goroutinesCreated());
        assertThat(analysis.thefts).isEqualTo(stats.steals());
        assertThat(analysis.count(Action.PREEMPT)).isPositive().isLessThanOrEqualTo(stats.preemptions());
        assertThat(analysis.count(Action.HAND_OFF)).isPositive().isEqualTo(stats.handOffs());
        long retakes = analysis.count(Action.SUSPEND) + analysis.count(Action.DETACH); // Resizing detaches too.
        assertThat(analysis.count(Action.PREEMPT) + retakes).isGreaterThanOrEqualTo(stats.preemptions());
    }

    @Test
    void recordingsMayBeginEndAndOverlapAnywhere() throws Exception {
        var done = new AtomicBoolean();
        try (var scheduler = Scheduler.builder().maxProcs(3).build()) {
            scheduler.go(() -> {
                for (var random = new Random(2); !done.get(); ) mix(random, 40);
            });
            try {
                for (int i = 0; i < 8; i++) {
                    try (var _ = Trace.start(directory.resolve("outer" + i));
                            var recorder = FlightRecorder.start(Duration.ofSeconds(1), 1 << 20)) {
                        long created = scheduler.stats().goroutinesCreated();
                        try (var _ = Trace.start(directory.resolve("inner" + i))) {
                            Await.until(() -> scheduler.stats().goroutinesCreated() > created + 10);
                        }
                        recorder.save(directory.resolve("flight" + i));
                    }
                }
            } finally {
                done.set(true);
            }
        }
        assertThat(Trace.isEnabled()).isFalse();
        try (var files = Files.list(directory)) {
            for (Path file : files.toList())
                assertThat(Recorded.sound(file).analysis().all.count).isPositive();
        }
    }

    @Test
    @SuppressWarnings("WaitNotInLoop") // Any wait will do.
    void namesTheCreatorTheWakerAndTheReason() throws Exception {
        Path file = directory.resolve("wake.jfr");
        Channel<String> channel = Channel.unbuffered();
        var latch = new CountDownLatch(1);
        Object monitor = new Object();
        Goroutine receiver;
        Goroutine sender;
        try (var _ = Trace.start(file);
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            receiver = Await.parked(scheduler.go("receiver-17", () -> {
                channel.receive();
                latch.await();
                Thread.sleep(20);
                synchronized (monitor) {
                    monitor.wait(20);
                }
            }));
            sender = scheduler.go(() -> {
                channel.send("hello");
                go("child", latch::countDown);
                Go.gosched();
            });
        }
        Recorded recorded = Recorded.sound(file);
        assertThat(recorded.steps(Action.WAKE, receiver.id()).getFirst().other())
                .isEqualTo(sender.id());
        assertThat(recorded.steps(Action.BLOCK, receiver.id())
                        .getFirst()
                        .change()
                        .after()
                        .name())
                .isEqualTo("chan receive");
        assertThat(recorded.blocked(recorded.group("receiver-*"), "sleep")).isPositive();
        assertThat(recorded.blocked(recorded.group("receiver-*"), "Object.wait"))
                .isPositive();
        assertThat(recorded.steps(Action.CREATE, sender.id())
                        .getFirst()
                        .change()
                        .goroutine()
                        .group())
                .matches("RecordingTest.namesTheCreatorTheWakerAndTheReason:\\d+");
        assertThat(recorded.steps()).anyMatch(step -> step.action() == Action.CREATE && step.other() == sender.id());
    }

    @Test
    void placesACollectorsPauseBetweenTheEventsAroundIt() throws Exception {
        Path file = directory.resolve("gc.jfr");
        try (var _ = Trace.start(file);
                var _ = Trace.region("collect")) {
            System.gc();
        }
        var pauses = new ArrayList<Window>();
        new Replay(Window.ALL, new Step.Listener() {
                    @Override
                    public void step(Step step) {}

                    @Override
                    public void gap(long start, long end, String cause) {
                        if (cause.startsWith("GC")) pauses.add(new Window(start, end));
                    }
                })
                .run(file);
        Region region =
                Recorded.sound(file).analysis().slowestRegions.heaviestFirst().getFirst();
        long end = region.end();
        assertThat(pauses)
                .anyMatch(pause -> region.start() < pause.from() && pause.from() < pause.to() && pause.to() < end);
    }

    @Test
    void aFlightRecorderKeepsTheLatestWithinItsSizeAndWhoeverStillWaits() throws Exception {
        Path file = directory.resolve("flight.jfr");
        var release = new CountDownLatch(1);
        var recorder = FlightRecorder.start(Duration.ofHours(1), 1 << 20);
        try (var scheduler = Scheduler.builder().maxProcs(1).build();
                recorder) {
            Await.parked(scheduler.go("stuck", release::await));
            Trace.region("early").close();
            scheduler.run(() -> Programs.pingPong(40_000));
            Trace.region("late").close();
            recorder.save(file);
            release.countDown();
        }
        assertThat(Files.size(file)).isBetween(100_000L, (1L << 20) + 100_000);
        Recorded recorded = Recorded.sound(file);
        assertThat(recorded.analysis().regions).containsOnlyKeys("late");
        assertThat(recorded.blocked(recorded.group("stuck"), "CountDownLatch"))
                .isEqualTo(recorded.replay().to());
        assertThatIllegalStateException().isThrownBy(() -> recorder.save(file)).withMessageContaining("closed");
    }

    @Test
    void aFlightRecorderForgetsWhatIsOlderThanItsWindow() throws Exception {
        Path file = directory.resolve("flight.jfr");
        try (var recorder = FlightRecorder.start(Duration.ofMillis(1), 1 << 20)) {
            Trace.region("early").close();
            recorder.save(file);
            Thread.sleep(2);
            Trace.region("late").close();
            Thread.currentThread().interrupt(); // It must not close the file.
            recorder.save(file);
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(Recorded.sound(file).analysis().regions).doesNotContainKey("early");
    }

    @Test
    void refusesBadArgumentsAndStaysOff() {
        assertThatIOException()
                .isThrownBy(() -> Trace.start(directory.resolve("no/such.jfr")))
                .withMessageContaining("such.jfr");
        assertThatIllegalArgumentException().isThrownBy(() -> FlightRecorder.start(Duration.ZERO, 1 << 20));
        assertThatIllegalArgumentException().isThrownBy(() -> FlightRecorder.start(Duration.ofSeconds(1), 10));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> FlightRecorder.start(Duration.ofSeconds(1), Long.MAX_VALUE));
        assertThat(Trace.isEnabled()).isFalse();
        assertThat(Trace.region("one")).isSameAs(Trace.region("other"));
    }

    /** Overflows a ring, steals, blocks, locks threads, resizes, and computes until it is preempted. */
    private static void mix(Random random, int tasks) {
        var mutex = new Mutex();
        var group = new WaitGroup();
        for (int i = 0; i < tasks; i++) {
            int choice = random.nextInt(40);
            group.go(() -> {
                switch (choice) {
                    case 0 -> Go.blocking(() -> Thread.sleep(1));
                    case 1 -> Go.setMaxProcs(1 + Go.maxProcs() % 4);
                    case 2 -> {
                        Go.lockOSThread();
                        Go.sleep(Duration.ofNanos(1_000));
                        Go.unlockOSThread();
                    }
                    case 3, 4, 5 -> Programs.pingPong(20);
                    default -> {
                        mutex.lock();
                        try {
                            Go.gosched();
                        } finally {
                            mutex.unlock();
                        }
                    }
                }
            });
        }
        group.await();
        computeUntilPreempted();
    }

    /** Only work that keeps other work from the Ps is preempted, so the caller keeps waking beside it. */
    private static void computeUntilPreempted() {
        long before = Go.stats().preemptions();
        var stop = new AtomicBoolean();
        var group = new WaitGroup();
        for (int i = 0; i < Go.maxProcs(); i++) group.go(() -> Spin.preemptiblyUntil(stop::get));
        while (Go.stats().preemptions() < before + 5) Go.sleep(Duration.ofMillis(1));
        stop.set(true);
        group.await();
    }
}
