package dev.treadle.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * One round's figure, in its row's unit.
 *
 * @param cpu the CPU time beside a figure that is wall time, or else NaN
 */
record Sample(double figure, double cpu) {
    /** The sample of a peer that never answered, as when busy loops starved it. */
    static final Sample NEVER = of(Double.POSITIVE_INFINITY);

    static Sample of(double figure) {
        return new Sample(figure, Double.NaN);
    }

    static Sample median(List<Sample> samples) {
        return new Sample(median(samples, Sample::figure), median(samples, Sample::cpu));
    }

    Sample over(Sample yardstick) {
        return new Sample(figure / yardstick.figure, cpu / yardstick.cpu);
    }

    private static double median(List<Sample> samples, ToDoubleFunction<Sample> part) {
        double[] sorted = samples.stream().mapToDouble(part).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
