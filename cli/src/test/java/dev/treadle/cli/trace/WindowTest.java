package dev.treadle.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.diagnostics.FlightRecorder;
import dev.treadle.diagnostics.Trace;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A window shows part of a recording, and says nothing that the whole would contradict. */
@ConcurrentTest
class WindowTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @MethodSource("dev.treadle.cli.trace.FormatTest#kept")
    void itsRegionsAreThoseOfTheWholeRecordingThatTouchIt(Path file) throws Exception {
        Recorded whole = Recorded.of(file);
        List<Step> steps = whole.steps();
        long cut = 0;
        for (int tenth = 1; tenth < 9; tenth++) {
            long from = steps.get(steps.size() * tenth / 10).time();
            long to = steps.get(steps.size() * (tenth + 1) / 10).time();
            Recorded part = Recorded.of(file, new Window(from, to));
            assertThat(part.regions().stream().map(WindowTest::facts))
                    .containsExactlyElementsOf(whole.regions().stream()
                            .filter(region -> region.start() <= to && region.end() >= from)
                            .map(WindowTest::facts)
                            .toList());
            assertThat(part.regions()).allMatch(region -> region.cut() == (region.start() < from || region.end() > to));
            assertThat(whole.analysis().groups.keySet())
                    .containsAll(part.analysis().groups.keySet());
            cut += part.analysis().cutRegions;
        }
        assertThat(cut).isGreaterThan(10);
    }

    @Test
    void itKnowsWhatOnlyTheRestOfTheRecordingTells() throws Exception {
        Path file = directory.resolve("trace.jfr");
        var release = new CountDownLatch(1);
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            try (var _ = Trace.start(file)) {
                Await.parked(scheduler.go(() -> {
                    Thread.currentThread().setName("named late");
                    try (var _ = Trace.region("stuck")) {
                        release.await();
                    }
                }));
                try (var _ = Trace.region("on a thread")) {
                    scheduler.run(() -> Go.sleep(Duration.ofMillis(2)));
                }
                scheduler.run(() -> Go.sleep(Duration.ofMillis(2)));
            } finally {
                release.countDown();
            }
        }
        Recorded whole = Recorded.sound(file);
        long end = whole.regions().getFirst().end();
        Recorded part = Recorded.of(file, new Window(end - 1_000, end + 1_000));
        Region slowest = part.analysis().slowestRegions.heaviestFirst().getFirst();
        assertThat(slowest.end()).isEqualTo(whole.replay().to());
        assertThat(part.blocked(part.group("named late"), "CountDownLatch")).isEqualTo(2_000);
        assertThat(part.summary())
                .contains(": 2.0 us from " + Units.instant(end - 1_000) + ", ")
                .containsPattern("at least .*: stuck in G.*\\n +unfinished; reaches beyond the window")
                .containsPattern(": on a thread in thread .*\\n.*its thread is no goroutine")
                .containsPattern("WindowTest.itKnows\\w+:\\d+ +2.0 us +CountDownLatch");
    }

    @Test
    void aFlightRecorderShowsARegionWhoseBeginningItHasForgotten() throws Exception {
        Path file = directory.resolve("flight.jfr");
        try (var recorder = FlightRecorder.start(Duration.ofHours(1), 1 << 20);
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            scheduler.run(() -> {
                try (var _ = Trace.region("request")) {
                    Programs.pingPong(40_000);
                }
            });
            recorder.save(file);
        }
        Recorded recorded = Recorded.sound(file);
        assertThat(recorded.regions()).singleElement().matches(region -> region.start() == 0 && region.headless());
        assertThat(recorded.summary())
                .containsPattern("at least .*: request in G.*\\n +its beginning was not recorded");
    }

    private static String facts(Region region) {
        return List.of(region.account().name, region.owner(), region.start(), region.end(), region.isPartial())
                + Arrays.toString(region.account().times.byState());
    }
}
