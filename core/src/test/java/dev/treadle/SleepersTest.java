package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.diagnostics.Trace;
import dev.treadle.testing.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SleepersTest {
    private static final int SLEEPS = 30;

    /** The watcher takes a P for a wake-up, and starts a spinner on another. Five leaves room for sysmon's. */
    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void aWakeUpTakesOnlyAFewPs(int sleepers, @TempDir Path folder) throws Exception {
        Path file = folder.resolve("sleepers.jfr");
        var _ = ChildJvm.library()
                .flags("-Dtreadle.maxProcs=" + sleepers)
                .run(OneForEachP.class, file.toString())
                .successfulOut();
        long taken = RecordingFile.readAllEvents(file).stream()
                .filter(event -> event.getEventType().getName().endsWith("ProcessorStart"))
                .count();
        assertThat(taken).isBetween(1L, 5L * sleepers * SLEEPS);
    }

    static final class OneForEachP {
        static void main(String[] file) throws IOException {
            try (var _ = Trace.start(Path.of(file[0]));
                    var scheduler = Scheduler.builder().build()) {
                for (int sleeper = 0; sleeper < scheduler.stats().maxProcs(); sleeper++) {
                    scheduler.go(() -> {
                        for (int i = 0; i < SLEEPS; i++) Thread.sleep(Duration.ofMillis(20));
                    });
                }
            }
        }
    }
}
