package dev.treadle.stress;

import static dev.treadle.stress.Activity.expect;

/** Plain computing with a known result. An observer retransforms this class while it runs. */
final class Arithmetic {
    private Arithmetic() {}

    /** Takes about a tenth of a millisecond. */
    static void compute(int seed) {
        long count = 100_000L + (seed & 0xFFF);
        long sum = 0;
        for (long odd = 1; odd < 2 * count; odd += 2) sum += odd;
        expect(sum, count * count, "a sum of odd numbers");
    }
}
