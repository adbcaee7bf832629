package dev.treadle.bench;

import java.util.List;
import org.apache.commons.math3.distribution.BinomialDistribution;

/**
 * A median with the sign test's confidence interval, which assumes nothing about the shape of the noise.
 *
 * @param confidence the chance that such an interval holds the true median. It is 0 for a single sample
 */
record Estimate(Sample median, double low, double high, double confidence) {
    private static final double WANTED_CONFIDENCE = 0.9;

    /**
     * Gives the narrowest interval with the wanted confidence, or the whole range if the samples are too few for that.
     *
     * @param samples one from each process. The rounds in one JVM share its compiler's choices, so are not independent
     */
    static Estimate of(List<Sample> samples) {
        double[] sorted = samples.stream().mapToDouble(Sample::figure).sorted().toArray();
        var below = new BinomialDistribution(sorted.length, 0.5);
        int leftOut = 0;
        while (1 - 2 * below.cumulativeProbability(leftOut + 1) >= WANTED_CONFIDENCE) leftOut++;
        double confidence = sorted.length == 1 ? 0 : 1 - 2 * below.cumulativeProbability(leftOut);
        return new Estimate(Sample.median(samples), sorted[leftOut], sorted[sorted.length - 1 - leftOut], confidence);
    }
}
