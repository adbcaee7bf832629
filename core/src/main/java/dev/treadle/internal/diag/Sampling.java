package dev.treadle.internal.diag;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Stepper;
import java.util.concurrent.ThreadLocalRandom;

/** Decides what is sampled. */
public final class Sampling {
    private Sampling() {}

    /** Never in a test's bubble, where a draw would shift the seed's own. */
    public static boolean of(long chances, long outOf) {
        return !(VirtualThreads.currentCarrier() instanceof Stepper)
                && ThreadLocalRandom.current().nextLong(outOf) < chances;
    }
}
