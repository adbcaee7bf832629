package dev.treadle.bench.ordinary;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;

/** What the programs share: starting jobs, and work that checks its own result. */
final class Jobs {
    /** About a millisecond on a core of 2 GHz. It is fixed, so every JVM does the same work. */
    static final int MILLISECOND = 200_000;

    private static final long FACTOR = 6364136223846793005L;
    private static final long INVERSE =
            BigInteger.valueOf(FACTOR).modInverse(BigInteger.TWO.pow(64)).longValue();

    private Jobs() {}

    interface Job {
        void run(int index) throws Exception;
    }

    /** Starts a virtual thread for each job, and waits until all have ended or one has failed. */
    static void runAll(int count, Job job) throws Exception {
        // Closing the executor would wait for jobs that wait for the failed one.
        var executor = Executors.newVirtualThreadPerTaskExecutor();
        var ended = new ExecutorCompletionService<Integer>(executor);
        for (int i = 0; i < count; i++) {
            int index = i;
            var _ = ended.submit(() -> {
                job.run(index);
                return index;
            });
        }
        for (int i = 0; i < count; i++) ended.take().get();
        executor.shutdown();
    }

    /** Scrambles a number and unscrambles it, without allocating. */
    static void compute(long seed, int steps) {
        long state = seed;
        for (int i = 0; i < steps; i++) {
            state = state * FACTOR + 1;
            state ^= state >>> 32;
        }
        for (int i = 0; i < steps; i++) {
            state ^= state >>> 32;
            state = (state - 1) * INVERSE;
        }
        check(state == seed, "the unscrambled number");
    }

    /** Fills a buffer with random numbers and sorts it. */
    static void fillAndSort(long[] buffer, long seed) {
        long sum = fill(buffer, seed);
        Arrays.sort(buffer);
        checkSorted(buffer, sum);
    }

    /** Returns the sum of the random numbers that it wrote. */
    static long fill(long[] buffer, long seed) {
        var random = new SplittableRandom(seed);
        long sum = 0;
        for (int i = 0; i < buffer.length; i++) {
            buffer[i] = random.nextLong();
            sum += buffer[i];
        }
        return sum;
    }

    static void checkSorted(long[] buffer, long expectedSum) {
        long sum = buffer[0];
        for (int i = 1; i < buffer.length; i++) {
            check(buffer[i - 1] <= buffer[i], "the order");
            sum += buffer[i];
        }
        check(sum == expectedSum, "the sum");
    }

    /** Builds a result that grows by a row of 8 KB at a time, and reads it back. */
    static void buildReport(long seed, int rowCount) {
        var rows = new ArrayList<long[]>();
        long sum = 0;
        for (int i = 0; i < rowCount; i++) {
            long[] row = new long[1024];
            sum += fill(row, seed + i);
            compute(row[0], MILLISECOND / 25);
            rows.add(row);
        }
        for (long[] row : rows) {
            for (long cell : row) sum -= cell;
        }
        check(sum == 0, "the report");
    }

    static void check(boolean right, String what) {
        if (!right) throw new IllegalStateException(what + " is wrong");
    }
}
