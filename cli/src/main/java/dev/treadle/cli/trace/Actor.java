package dev.treadle.cli.trace;

import org.jspecify.annotations.Nullable;

/** A thread in a recording: an M, sysmon, or one of the program's own. */
final class Actor {
    final int index;
    String name = "";

    /** Whether it was an M, and has ended. A snapshot may still list it. */
    boolean ended;

    /** Set only for an M, between its start and its end. */
    @Nullable
    Scheduler scheduler;

    @Nullable
    Processor processor;

    @Nullable
    Goroutine goroutine;

    Actor(int index) {
        this.index = index;
    }

    @Override
    public String toString() {
        return name.isEmpty() ? "an unnamed thread" : name;
    }
}
