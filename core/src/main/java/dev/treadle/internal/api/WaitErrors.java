package dev.treadle.internal.api;

import dev.treadle.CancelledException;
import dev.treadle.Context;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.context.Scoped;
import dev.treadle.internal.sched.Preemption;
import java.util.Objects;

/**
 * What a blocking call throws when it gives up. It belongs to the API's layer, and is in a package of its own only so that
 * {@code dev.treadle} and {@code dev.treadle.sync} can share it without exporting it.
 */
public final class WaitErrors {
    private WaitErrors() {}

    /** Begins a wait that must end when the context is cancelled. */
    public static CancellationWaiter wakeOnCancel(Context context) {
        Preemption.checkpoint();
        return CancellationWaiter.register((Scoped) Objects.requireNonNull(context, "the context is null"));
    }

    public static CancelledException interrupted(String call) {
        return new CancelledException("interrupted in " + call);
    }

    /** For a wait with a context and no time limit, which only a cancellation or an interrupt can have ended. */
    public static CancelledException cancelled(Context context, String call) {
        return context.error().orElseGet(() -> interrupted(call));
    }

    /** For a timed wait that gave up: throws if an interrupt ended it, and returns false if the time ran out. */
    public static boolean timedOut(String call) {
        if (Thread.currentThread().isInterrupted()) throw interrupted(call);
        return false;
    }

    /** As {@link #timedOut}, except that a call with a timeout of 0 never waited, and so ignores an interrupt. */
    public static void throwIfInterrupted(String call, long nanos) {
        if (nanos != 0) timedOut(call);
    }
}
