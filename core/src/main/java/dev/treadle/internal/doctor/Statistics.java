package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The few summaries that the rules are built from. A series has one number for each sample. */
final class Statistics {
    /** What "most of the time" means. */
    static final double MOSTLY = 0.8;

    private static final int MOST_LISTED = 3;

    private Statistics() {}

    static <T> long[] series(List<T> samples, ToLongFunction<T> value) {
        return samples.stream().mapToLong(value).toArray();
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
        return change(series) >= least
                && last - first >= least / 2.0
                && middle - first >= step
                && last - middle >= step;
    }

    static boolean falls(long[] series) {
        return rises(Arrays.stream(series).map(value -> -value).toArray(), 1);
    }

    static long change(long[] series) {
        return series[series.length - 1] - series[0];
    }

    /** Returns the commonest of the values that are not null. */
    static <T, V> @Nullable V commonest(Stream<T> items, Function<T, @Nullable V> value) {
        return ranked(items, value).stream().findFirst().map(Map.Entry::getKey).orElse(null);
    }

    /** Lists the commonest values with their shares, as in "A, 70%; B, 30%". A lone value has no share. */
    static <T> String top(Stream<T> items, Function<T, @Nullable String> value) {
        List<Map.Entry<String, Long>> ranked = ranked(items, value);
        long all = ranked.stream().mapToLong(Map.Entry::getValue).sum();
        List<Map.Entry<String, Long>> shown = ranked.stream()
                .limit(MOST_LISTED)
                .filter(entry -> entry.equals(ranked.getFirst()) || 20 * entry.getValue() >= all)
                .toList();
        if (shown.size() == 1 && 10 * shown.getFirst().getValue() >= 9 * all)
            return shown.getFirst().getKey();
        return shown.stream()
                .map(entry -> entry.getKey() + ", " + 100 * entry.getValue() / all + "%")
                .collect(Collectors.joining("; "));
    }

    static String topSites(Stream<Sample.OnCpu> seen) {
        String sites = top(seen, one -> one.site() == null ? null : Frames.describe(one.site()));
        return sites.isEmpty() ? Frames.describe(null) : sites;
    }

    private static <T, V> List<Map.Entry<V, Long>> ranked(Stream<T> items, Function<T, @Nullable V> value) {
        Map<V, Long> counts = new LinkedHashMap<>();
        items.forEach(item -> {
            V next = value.apply(item);
            if (next != null) counts.merge(next, 1L, Long::sum);
        });
        return counts.entrySet().stream()
                .sorted(Map.Entry.<V, Long>comparingByValue().reversed())
                .toList();
    }

    private static double mean(long[] series, int from, int to) {
        return Arrays.stream(series, from, to).average().orElse(0);
    }
}
