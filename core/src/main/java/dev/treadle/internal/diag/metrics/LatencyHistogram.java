package dev.treadle.internal.diag.metrics;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;

/** A histogram of nanoseconds, with four buckets for each power of two. Any thread may add to it. */
public final class LatencyHistogram {
    public static final int SIZE = 4 * 62;

    private final AtomicLongArray counts = new AtomicLongArray(SIZE);

    /** Returns the least value that is beyond a bucket. */
    public static long limit(int bucket) {
        if (bucket < 4) return bucket + 1L;
        return bucket == SIZE - 1 ? Long.MAX_VALUE : (5L + bucket % 4) << (bucket / 4 - 1);
    }

    /** Returns the limit of the bucket that holds the quantile, or 0 if there are no values. */
    public static long quantile(long[] counts, double quantile) {
        long total = Arrays.stream(counts).sum();
        long rank = Math.max((long) Math.ceil(total * quantile), 1);
        for (int bucket = 0; bucket < counts.length; bucket++) {
            rank -= counts[bucket];
            if (rank <= 0) return limit(bucket);
        }
        return 0;
    }

    public static long[] difference(long[] later, long[] earlier) {
        long[] change = new long[SIZE];
        Arrays.setAll(change, bucket -> later[bucket] - earlier[bucket]);
        return change;
    }

    void add(long nanos) {
        int power = 63 - Long.numberOfLeadingZeros(Math.max(nanos, 1));
        counts.incrementAndGet(
                power < 2 ? (int) Math.max(nanos, 0) : 4 * (power - 1) + (int) ((nanos >> (power - 2)) & 3));
    }

    long[] read() {
        long[] copy = new long[SIZE];
        Arrays.setAll(copy, counts::get);
        return copy;
    }
}
