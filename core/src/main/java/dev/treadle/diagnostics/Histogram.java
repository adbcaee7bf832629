package dev.treadle.diagnostics;

import dev.treadle.internal.diag.metrics.LatencyHistogram;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import java.time.Duration;
import java.util.Arrays;

/** Samples of a time, in buckets that are at most a quarter wide. It is immutable. */
public final class Histogram {
    private final long[] counts;

    Histogram(long[] counts) {
        this.counts = counts;
    }

    /** Returns the number of samples. */
    public long count() {
        return Arrays.stream(counts).sum();
    }

    /** Returns the number of samples in the buckets that end at or below {@code limit}. */
    public long countBelow(Duration limit) {
        long count = 0;
        for (int i = 0;
                i < counts.length && Duration.ofNanos(LatencyHistogram.limit(i)).compareTo(limit) <= 0;
                i++) {
            count += counts[i];
        }
        return count;
    }

    /**
     * Returns the end of the bucket that holds a quantile, or zero if there are no samples.
     *
     * @throws IllegalArgumentException unless it is from 0 to 1
     */
    public Duration quantile(double quantile) {
        if (!(quantile >= 0 && quantile <= 1)) {
            throw new IllegalArgumentException("A quantile must be from 0 to 1, but is " + quantile);
        }
        return Duration.ofNanos(LatencyHistogram.quantile(counts, quantile));
    }

    /** Returns the samples that came after an earlier reading of the same metric. */
    public Histogram since(Histogram earlier) {
        return new Histogram(LatencyHistogram.difference(counts, earlier.counts));
    }

    @Override
    public String toString() {
        return new MetricsCollector.Summary(counts).toString();
    }
}
