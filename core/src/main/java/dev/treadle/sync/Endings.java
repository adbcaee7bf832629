package dev.treadle.sync;

import dev.treadle.CancelledException;
import dev.treadle.Context;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.context.Scoped;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.WaitReason;
import java.util.Objects;

/** The ways in which this package's waits give up. */
final class Endings {
    private Endings() {}

    static CancellationWaiter alarm(Context context) {
        Preemption.checkpoint();
        return CancellationWaiter.set((Scoped) Objects.requireNonNull(context, "the context is null"));
    }

    static CancelledException interrupted(WaitReason wait) {
        return new CancelledException("interrupted in " + wait.label());
    }

    static CancelledException cancelled(Context context, WaitReason wait) {
        return context.error().orElseGet(() -> interrupted(wait));
    }

    /** For a timed wait that gave up: returns false, unless it was for an interrupt. */
    static boolean timedOut(WaitReason wait) {
        if (Thread.currentThread().isInterrupted()) throw interrupted(wait);
        return false;
    }
}
