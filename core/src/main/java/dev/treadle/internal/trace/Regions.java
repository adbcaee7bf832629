package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.sched.Routine;
import org.jspecify.annotations.Nullable;

/** The stretches of work that a program names. While nothing records, each call is one test. */
public final class Regions {
    /** Written under the recorder's monitor. */
    static volatile @Nullable Tracer tracer;

    private Regions() {}

    public static boolean areRecorded() {
        return tracer != null;
    }

    /** Returns the caller as a region's owner: its goroutine's id, or else its thread's id, negated. */
    public static long caller() {
        Routine routine = Routine.current();
        return routine == null ? -Thread.currentThread().threadId() : routine.id();
    }

    public static void mark(boolean begins, long owner, String name) {
        Tracer on = tracer;
        if (on == null) return;
        StackGuard.toFinish();
        on.add(begins ? EventKind.REGION_BEGIN : EventKind.REGION_END, 0, 0, owner, 0, name);
    }
}
