package dev.treadle.cli.trace;

import dev.treadle.internal.trace.EventTexts;

/**
 * What a goroutine is doing. Each reason for blocking is a state of its own, numbered from {@link #FIRST_REASON}.
 *
 * @param index its place in a recording's table of states
 */
record State(int index, String name) {
    static final State UNKNOWN = new State(0, "unknown");
    static final State ENDED = new State(1, "ended");
    static final State RUNNING = new State(2, EventTexts.RUNNING);
    static final State RUNNABLE = new State(3, "runnable");
    static final State SYSCALL = new State(4, EventTexts.SYSCALL);
    static final State DETACHED = new State(5, EventTexts.DETACHED);
    static final int FIRST_REASON = 6;

    boolean is(State other) {
        return index == other.index;
    }

    boolean isBlocked() {
        return index >= FIRST_REASON;
    }

    /** Tells whether the goroutine has an M and no P. So has a suspended one, which is {@link #RUNNABLE}. */
    boolean isAbsent() {
        return is(SYSCALL) || is(DETACHED);
    }

    boolean hasMachine() {
        return is(RUNNING) || isAbsent();
    }

    /** Tells whether time in this state counts. */
    boolean isLive() {
        return index >= RUNNING.index;
    }

    @Override
    public String toString() {
        return isBlocked() ? "blocked in " + name : name;
    }
}
