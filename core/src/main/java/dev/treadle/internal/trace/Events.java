package dev.treadle.internal.trace;

import dev.treadle.internal.sched.Cause;

/** Takes events. Each value that the {@link EventKind} does not use is 0 or empty. */
public interface Events {
    void add(EventKind kind, int scheduler, int processor, long subject, long other, String text, Cause cause);

    default void add(EventKind kind, int scheduler, int processor, long subject, long other, String text) {
        add(kind, scheduler, processor, subject, other, text, Cause.NONE);
    }
}
