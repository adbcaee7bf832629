package dev.treadle.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * One round's figure, in its row's unit.
 *
 * @param cpu the CPU time beside a figure that is wall time, or else NaN
 * @param operations how many the round did, if its {@link Cost} is to be given for each, or else NaN
 */
record Sample(double figure, double cpu, double operations) {
    /** The sample of a peer that never answered, as when busy loops starved it. */
    static final Sample NEVER = of(Double.POSITIVE_INFINITY);

    Sample(double figure, double cpu) {
        this(figure, cpu, Double.NaN);
    }

    static Sample of(double figure) {
        return new Sample(figure, Double.NaN);
    }

    static Sample median(List<Sample> samples) {
        return new Sample(median(samples, Sample::figure), median(samples, Sample::cpu));
    }

    static <T> double median(List<T> items, ToDoubleFunction<T> part) {
        double[] sorted = items.stream().mapToDouble(part).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    Sample among(double count) {
        return new Sample(figure, cpu, count);
    }

    Sample over(Sample yardstick) {
        return new Sample(figure / yardstick.figure, cpu / yardstick.cpu);
    }

    Sample minus(Sample yardstick) {
        return new Sample(figure - yardstick.figure, cpu - yardstick.cpu);
    }
}
