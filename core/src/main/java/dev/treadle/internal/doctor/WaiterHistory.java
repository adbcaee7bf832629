package dev.treadle.internal.doctor;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The goroutines that were seen waiting for one thing, sample by sample. */
final class WaiterHistory {
    /** What "most of the time" means. */
    static final double MOSTLY = 0.8;

    final List<GoroutineSample> observed = new ArrayList<>();
    final long[] sizes;

    private WaiterHistory(int samples) {
        this.sizes = new long[samples];
    }

    static <K> List<WaiterHistory> of(
            Evidence evidence, Predicate<GoroutineSample> wanted, Function<GoroutineSample, K> key) {
        Map<K, WaiterHistory> histories = new LinkedHashMap<>();
        for (int index = 0; index < evidence.samples.size(); index++) {
            for (GoroutineSample goroutine : evidence.samples.get(index).goroutines()) {
                if (!wanted.test(goroutine)) continue;
                WaiterHistory history = histories.computeIfAbsent(
                        key.apply(goroutine), _ -> new WaiterHistory(evidence.samples.size()));
                history.observed.add(goroutine);
                history.sizes[index] += goroutine.weight();
            }
        }
        return List.copyOf(histories.values());
    }

    /** Returns the size that a series reached in most samples. */
    static long usual(long[] series) {
        long[] sorted = series.clone();
        Arrays.sort(sorted);
        return sorted[(int) ((1 - MOSTLY) * sorted.length)];
    }

    /** Tells whether a series rose from its first third to its second and to its last, by at least this much in all. */
    static boolean rises(long[] series, long least) {
        int third = series.length / 3;
        double first = mean(series, 0, third);
        double middle = mean(series, third, series.length - third);
        double last = mean(series, series.length - third, series.length);
        double step = (last - first) / 4;
        return series[series.length - 1] - series[0] >= least
                && last - first >= least / 2.0
                && middle - first >= step
                && last - middle >= step;
    }

    /** Returns the number of waiters in most samples. One sampled goroutine counts as 1, whatever its weight. */
    long usualSize() {
        GoroutineSample any = observed.getFirst();
        boolean lone = observed.stream().allMatch(goroutine -> goroutine.id() == any.id());
        return Math.min(usual(sizes), lone ? 1 : Long.MAX_VALUE);
    }

    @Nullable
    StackTraceElement commonest(Function<GoroutineSample, @Nullable StackTraceElement> frame) {
        return Evidence.commonest(observed.stream(), frame);
    }

    private static double mean(long[] series, int from, int to) {
        return Arrays.stream(series, from, to).average().orElse(0);
    }
}
