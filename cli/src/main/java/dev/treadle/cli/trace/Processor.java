package dev.treadle.cli.trace;

import dev.treadle.internal.trace.EventTexts;
import org.jspecify.annotations.Nullable;

/** A P, as far as the recording has shown it. */
final class Processor {
    final int index;
    final Scheduler scheduler;
    final int id;
    final Queue runnext = new Queue(EventTexts.RUNNEXT, this);
    final Queue ring = new Queue(EventTexts.RING, this);
    Status status = Status.UNKNOWN;

    @Nullable
    Actor holder;

    enum Status {
        UNKNOWN,
        IDLE,
        HELD,
        /** On its way from one M to another. */
        PASSING
    }

    Processor(int index, Scheduler scheduler, int id) {
        this.index = index;
        this.scheduler = scheduler;
        this.id = id;
    }

    @Override
    public String toString() {
        return "P" + id;
    }
}
