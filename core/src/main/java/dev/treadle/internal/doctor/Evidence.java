package dev.treadle.internal.doctor;

import dev.treadle.internal.account.LatencyHistogram;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import java.util.List;

/**
 * What the doctor judges goroutines by: a few dozen samples of the JVM, and the events between them.
 *
 * @param cpuNanos the CPU time of all Ms
 */
record Evidence(
        List<Sample> samples,
        EventCounter events,
        MetricsCollector before,
        MetricsCollector after,
        long nanos,
        long cpuNanos) {

    /** With fewer, "most of the time" means little. */
    static final int FEWEST_SAMPLES = 6;

    double seconds() {
        return nanos / 1e9;
    }

    /** Returns a quantile of the time from runnable to running, of the waits that have ended. */
    long latency(double quantile) {
        return LatencyHistogram.quantile(LatencyHistogram.difference(after.latencies(), before.latencies()), quantile);
    }
}
