package dev.treadle.stress;

import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;

/** How hard the checkers look. CI takes 1; {@code -Deffort=20} is a long run. */
public final class Effort {
    public static final int FACTOR = Integer.getInteger("effort", 1);

    private Effort() {}

    public static ModelCheckingOptions modelChecking(int threads) {
        return new ModelCheckingOptions()
                .threads(threads)
                .actorsBefore(3)
                .actorsPerThread(3)
                .actorsAfter(3)
                .iterations(3 * FACTOR)
                .invocationsPerIteration(100);
    }
}
