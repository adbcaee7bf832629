package dev.treadle.internal.sched;

import dev.treadle.internal.boot.Schedulers;

/** Commits, from inside a goroutine, the mistakes that a broken scheduler would. */
public final class Sabotage {
    private Sabotage() {}

    /** Drops the goroutine that the caller has just started. Returns false if that is not in runnext. */
    public static boolean dropRunnext() {
        Routine next = own().queue().peekNext();
        return next != null && own().queue().takeNext(next);
    }

    /** Queues it a second time. */
    public static boolean duplicateRunnext() {
        Routine next = own().queue().peekNext();
        if (next != null) Schedulers.current().global.push(next);
        return next != null;
    }

    /** Lists the caller's P as idle, although it is in use. */
    public static void idleOwnProcessor() {
        Schedulers.current().idle.release(own());
    }

    private static Processor own() {
        return Machine.current().processor;
    }
}
