package dev.treadle.bench.ordinary;

import java.util.Arrays;

/** Merge sorts, one after another, each of which forks a virtual thread for each half and joins them. */
final class ForkJoin {
    private static final int LEAF = 1 << 16;

    private ForkJoin() {}

    static void run(int sorts) throws Exception {
        long[] numbers = new long[64 * LEAF];
        for (int i = 0; i < sorts; i++) {
            long sum = Jobs.fill(numbers, i);
            sort(numbers, 0, numbers.length);
            Jobs.checkSorted(numbers, sum);
        }
    }

    private static void sort(long[] numbers, int from, int length) throws Exception {
        if (length <= LEAF) {
            Arrays.sort(numbers, from, from + length);
            return;
        }
        int half = length / 2;
        Jobs.runAll(2, side -> sort(numbers, from + side * half, half));
        long[] left = Arrays.copyOfRange(numbers, from, from + half);
        for (int taken = 0, right = from + half, to = from; taken < half; to++) {
            boolean fromLeft = right == from + length || left[taken] <= numbers[right];
            numbers[to] = fromLeft ? left[taken++] : numbers[right++];
        }
    }
}
