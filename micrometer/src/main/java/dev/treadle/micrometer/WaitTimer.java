package dev.treadle.micrometer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.treadle.diagnostics.Histogram;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Copies a growing {@link Histogram} into a timer. Micrometer has no histogram that reads a function, and only a timer
 * reaches each monitoring system as that system's own kind of histogram. Not thread-safe.
 */
final class WaitTimer {
    /** 1, 2 and 5 in each decade, from 10 µs to 10 s. */
    private static final Duration[] LIMITS = LongStream.iterate(10_000, nanos -> nanos * 10)
            .flatMap(decade -> LongStream.of(decade, 2 * decade, 5 * decade))
            .limit(19)
            .mapToObj(Duration::ofNanos)
            .toArray(Duration[]::new);

    /** A timer takes one value at a time, so this bounds an update's cost. More waits are thinned evenly. */
    static final int MOST_RECORDS = 100_000;

    /** A bucket starts at 80% to 88% of its end, so this is near its middle. */
    private static final double MIDDLE = 0.92;

    private final Timer timer;
    private @Nullable Histogram seen;

    WaitTimer(MeterRegistry registry, String name, Tags tags, String about) {
        timer = Timer.builder(name)
                .tags(tags)
                .description(about)
                .serviceLevelObjectives(LIMITS)
                .register(registry);
    }

    /** Leaves out these waits, which would all seem to have happened now. */
    void skip(Histogram waits) {
        seen = waits;
    }

    /** Records the waits that have ended since the last call. */
    void update(Histogram waits) {
        Histogram fresh = seen == null ? waits : waits.since(seen);
        seen = waits;
        long total = fresh.count();
        double kept = Math.min(1, (double) MOST_RECORDS / total);
        long recorded = 0;
        for (long done = 0; done < total; ) {
            Duration bucketEnd = fresh.quantile((done + 0.5) / total); // That of the shortest wait still to do.
            done = fresh.countBelow(bucketEnd);
            long nanos = (long) (bucketEnd.toNanos() * MIDDLE);
            for (long due = Math.round(done * kept); recorded < due; recorded++) timer.record(nanos, NANOSECONDS);
        }
    }
}
