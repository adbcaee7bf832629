package dev.treadle.preemption;

import dev.treadle.Go;
import dev.treadle.internal.jdk.JdkPatches;
import java.util.concurrent.locks.LockSupport;

/** What the programs of these tests share. */
final class Work {
    /** A longer step of the clock is time in which the thread did not run. */
    private static final long LONGEST_STEP_NANOS = 10_000;

    private Work() {}

    /** Starts a plain virtual thread under the agent, and a goroutine in the library form. */
    static Thread start(Runnable body) {
        return JdkPatches.isAgentRunning()
                ? Thread.startVirtualThread(body)
                : Go.go(body::run).thread();
    }

    /** Uses about this much CPU time. It allocates nothing, and reaches none of Treadle's calls. */
    static void compute(int millis) {
        long last = System.nanoTime();
        for (long left = millis * 1_000_000L; left > 0; ) {
            long now = System.nanoTime();
            left -= now - last < LONGEST_STEP_NANOS ? now - last : LONGEST_STEP_NANOS;
            last = now;
        }
    }

    /** Waits a millisecond, also on a full heap. */
    static void nap() {
        LockSupport.parkNanos(1_000_000);
    }
}
