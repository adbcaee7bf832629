package dev.treadle.internal.doctor;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The goroutines that were seen waiting for one thing, look by look. */
final class WaiterHistory {
    /** What "most of the time" means. */
    static final double MOSTLY = 0.8;

    final List<GoroutineSample> sightings = new ArrayList<>();
    final long[] sizes;

    private WaiterHistory(int looks) {
        this.sizes = new long[looks];
    }

    static <K> List<WaiterHistory> of(
            Evidence watch, Predicate<GoroutineSample> wanted, Function<GoroutineSample, K> likeness) {
        Map<K, WaiterHistory> crowds = new LinkedHashMap<>();
        for (int look = 0; look < watch.looks.size(); look++) {
            for (GoroutineSample sighting : watch.looks.get(look).sample()) {
                if (!wanted.test(sighting)) continue;
                WaiterHistory crowd =
                        crowds.computeIfAbsent(likeness.apply(sighting), _ -> new WaiterHistory(watch.looks.size()));
                crowd.sightings.add(sighting);
                crowd.sizes[look] += sighting.weight();
            }
        }
        return List.copyOf(crowds.values());
    }

    /** Returns the size that a series reached in most looks. */
    static long usual(long[] series) {
        long[] sorted = series.clone();
        Arrays.sort(sorted);
        return sorted[(int) ((1 - MOSTLY) * sorted.length)];
    }

    /** Tells whether a series rose through all thirds of the watch, by at least this much in all. */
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

    /** Returns its size in most looks. A goroutine that stands for many is no crowd by itself. */
    long usualSize() {
        GoroutineSample any = sightings.getFirst();
        boolean lone = sightings.stream().allMatch(sighting -> sighting.id() == any.id());
        return Math.min(usual(sizes), lone ? 1 : Long.MAX_VALUE);
    }

    @Nullable
    StackTraceElement commonest(Function<GoroutineSample, @Nullable StackTraceElement> frame) {
        return Evidence.commonest(sightings.stream(), frame);
    }

    private static double mean(long[] series, int from, int to) {
        return Arrays.stream(series, from, to).average().orElse(0);
    }
}
