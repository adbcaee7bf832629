package dev.treadle.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.Task;
import dev.treadle.diagnostics.Trace;
import dev.treadle.sync.Mutex;
import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The summary tells blocked from runnable, and agrees with the program's own clock, however loaded the machine is. */
@ConcurrentTest
class SummaryTest {
    private static final int WORKERS = 16;

    @TempDir
    Path directory;

    private final LongAdder waited = new LongAdder();

    @Test
    void aLockStormIsTimeBlocked() throws Exception {
        var mutex = new Mutex();
        Recorded recorded = record(2, () -> {
            measure(mutex::lock);
            Go.sleep(Duration.ofMillis(1));
            mutex.unlock();
        });
        Account waits = recorded.analysis().regions.get("wait");
        long blocked = recorded.blocked(recorded.group("worker-*"), "sync.Mutex.Lock");
        long runnable = waits.times.in(State.RUNNABLE);
        assertThat(blocked).isEqualTo(waits.times.blocked()).isGreaterThan(3 * runnable);
        assertThat(blocked + runnable).isCloseTo(waited.sum(), withinPercentage(5));
        assertThat(recorded.summary()).containsPattern("sync.Mutex.Lock +" + Units.time(blocked));
    }

    @Test
    void tooFewProcessorsAreTimeRunnable() throws Exception {
        Recorded recorded = record(1, () -> {
            for (long end = System.nanoTime() + 1_000_000; System.nanoTime() - end < 0; ) Thread.onSpinWait();
            measure(Go::gosched);
        });
        Account waits = recorded.analysis().regions.get("wait");
        assertThat(recorded.group("worker-*").times.blocked()).isZero();
        assertThat(waits.times.in(State.RUNNABLE)).isCloseTo(waited.sum(), withinPercentage(5));
        assertThat(recorded.summary())
                .containsPattern("wait +320 +\\S+ \\S+ +" + Units.time(waits.times.in(State.RUNNABLE)));
    }

    @Test
    void namesCannotActOnATerminal() throws Exception {
        Recorded recorded = record(
                1, () -> Trace.region("\u001b[2J\nforged" + "!".repeat(500)).close());
        assertThat(recorded.summary()).contains("\\x1b[2J\\x0aforged").doesNotContain("\u001b", "!".repeat(200));
    }

    private void measure(Runnable wait) {
        try (var _ = Trace.region("wait")) {
            long start = System.nanoTime();
            wait.run();
            waited.add(System.nanoTime() - start);
        }
    }

    private Recorded record(int processors, Task<RuntimeException> round) throws IOException {
        Path file = directory.resolve("trace.jfr");
        try (var _ = Trace.start(file);
                var scheduler = Scheduler.builder().maxProcs(processors).build()) {
            for (int i = 0; i < WORKERS; i++) {
                scheduler.go("worker-" + i, () -> {
                    for (int j = 0; j < 20; j++) round.run();
                });
            }
        }
        return Recorded.sound(file);
    }
}
