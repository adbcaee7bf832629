package dev.treadle.internal.sched;

import java.util.Objects;

/** Commits, from inside a goroutine, the mistakes that a broken scheduler would. */
public final class Sabotage {
    private Sabotage() {}

    /** Drops the goroutine that the caller has just started. */
    public static void dropRunnext() {
        Objects.requireNonNull(own().queue.pollNext());
    }

    /** Queues it a second time. */
    public static void duplicateRunnext() {
        Routine next = Objects.requireNonNull(own().queue.peekNext());
        Schedulers.current().global.push(next);
    }

    /** Lists the caller's P as idle, although it is in use. */
    public static void idleOwnProcessor() {
        Schedulers.current().idle.release(own());
    }

    private static Processor own() {
        return Machine.current().processor;
    }
}
