package dev.treadle.junit;

/** How a seed becomes a schedule. */
public enum Strategy {
    /** {@link #RANDOM} for odd seeds, and {@link #PCT} for even ones. */
    MIXED,
    /** At each switch point, any runnable goroutine is as likely as any other. */
    RANDOM,
    /**
     * Probabilistic concurrency testing: the runnable goroutine with the highest of some random priorities runs, and at a
     * few random steps it drops to the lowest. It finds the bugs that need one goroutine to get far ahead of another.
     */
    PCT;

    Strategy forSeed(long seed) {
        if (this != MIXED) return this;
        return seed % 2 == 0 ? PCT : RANDOM;
    }
}
