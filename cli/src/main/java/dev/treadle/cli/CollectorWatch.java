package dev.treadle.cli;

import dev.treadle.internal.doctor.Problem;
import dev.treadle.internal.doctor.Verdict;
import dev.treadle.internal.jdk.GcPauseCounter;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Watches a JVM's collector from outside, through the counters that {@code jstat} reads. One that does little but collect cannot
 * even take a command, and the doctor must answer all the same.
 */
final class CollectorWatch {
    private static final long PERIOD_NANOS = 5_000_000;
    /** The program's own answer says more, so it gets nearly all of a second watch. */
    private static final double PATIENCE = 1.7;

    private static final int LEAST_PERCENT = 50;

    private CollectorWatch() {}

    /** Returns a verdict if the program is late because of its collector, and nothing once it has answered. */
    static Optional<Verdict> until(Future<?> answer, long pid, long watchMillis) {
        long start = System.nanoTime();
        List<GcPauseCounter> counters = countersOf(pid);
        long looks = 0;
        long paused = 0;
        while (!answer.isDone() && !counters.isEmpty()) {
            looks++;
            if (counters.stream().map(GcPauseCounter::lastPause).anyMatch(pause -> pause.end() < pause.start()))
                paused++;
            long millis = (System.nanoTime() - start) / 1_000_000;
            long percent = 100 * paused / looks;
            if (millis >= PATIENCE * watchMillis && percent >= LEAST_PERCENT) {
                String evidence = "The collector stopped the program for " + percent + "% of the time.";
                return Optional.of(new Verdict(
                        List.of(new Problem(Problem.Cause.GC_PRESSURE, null, evidence)),
                        List.of("The program did not answer in time, so nothing but its collector was checked."),
                        "Watched from outside for " + Math.round(millis / 100.0) / 10.0 + " s.",
                        ""));
            }
            LockSupport.parkNanos(PERIOD_NANOS);
        }
        return Optional.empty();
    }

    /** Returns none on other systems than Linux, or if the JVM does not share its counters. */
    private static List<GcPauseCounter> countersOf(long pid) {
        Path process = Path.of("/proc", String.valueOf(pid));
        try (Stream<String> maps = Files.lines(process.resolve("maps"), StandardCharsets.ISO_8859_1)) {
            Optional<String> line =
                    maps.filter(next -> next.contains("/hsperfdata_")).findFirst();
            if (line.isEmpty()) return List.of();
            Path file = process.resolve("root")
                    .resolve(line.get().substring(line.get().indexOf('/') + 1));
            if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) return List.of();
            try (FileChannel channel = FileChannel.open(file)) {
                return GcPauseCounter.in(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()));
            }
        } catch (IOException | RuntimeException unreadable) {
            return List.of();
        }
    }
}
