package dev.treadle.bench.peer;

import java.util.ArrayList;
import java.util.Collections;

/**
 * Computing as a fixed count of steps. Each step needs the result of the one before, so no compiler can speed it up, and
 * it takes the same time as the same step in {@code work.go}.
 */
final class Work {
    private static final int CHUNK = 1000;

    private static volatile int stepsPerMillisecond;

    @SuppressWarnings("UnusedVariable") // It keeps the work from being optimized away.
    private static volatile long sink;

    private Work() {}

    static long setPace(int steps) {
        stepsPerMillisecond = steps;
        return steps;
    }

    static long steps(long micros) {
        return micros * stepsPerMillisecond / 1000;
    }

    /** Returns a checksum. The outer loop's stride varies, so it keeps its safepoint poll under every collector. */
    static long compute(long micros) {
        long state = 1;
        for (long left = steps(micros); left > 0; ) {
            int chunk = (int) Math.min(left, CHUNK);
            state = countedLoop(state, chunk);
            left -= chunk;
        }
        return state;
    }

    /** Once compiled, this has no safepoint poll under Serial and Parallel. */
    static long countedLoop(long start, int steps) {
        long state = start;
        for (int i = 0; i < steps; i++) {
            state = state * 6364136223846793005L + 1;
            state ^= state >>> 29;
        }
        return state;
    }

    static void keep(long checksum) {
        sink = checksum;
    }

    /** Returns the steps in a millisecond, by the median of many tries. */
    static long calibrate(int millis) {
        int steps = 100 * CHUNK;
        var times = new ArrayList<Long>();
        for (long begin = System.nanoTime(); times.size() < 200 || System.nanoTime() - begin < millis * 1_000_000L; ) {
            long start = System.nanoTime();
            keep(countedLoop(start, steps));
            times.add(System.nanoTime() - start);
        }
        Collections.sort(times);
        return steps * 1_000_000L / times.get(times.size() / 2);
    }
}
