package dev.treadle.cli.trace;

import dev.treadle.internal.trace.EventKind;

/**
 * One event of a recording. Its {@link EventKind} says what the values mean.
 *
 * @param time nanoseconds since the recording's start
 * @param cause the label of a {@code Cause}, or empty if the recording gives none
 */
record Event(
        long time,
        EventKind kind,
        Actor thread,
        int scheduler,
        int processor,
        long subject,
        long other,
        String text,
        String cause) {}
