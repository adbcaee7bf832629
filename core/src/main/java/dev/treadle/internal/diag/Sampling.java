package dev.treadle.internal.diag;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Stepper;
import java.util.concurrent.ThreadLocalRandom;

/** Decides what is sampled. */
public final class Sampling {
    private Sampling() {}

    /**
     * Returns true with the given odds. Never under the test kit, where drawing a number would change a seed's
     * schedule.
     */
    public static boolean of(long chances, long outOf) {
        return !(VirtualThreads.currentCarrier() instanceof Stepper)
                && ThreadLocalRandom.current().nextLong(outOf) < chances;
    }
}
