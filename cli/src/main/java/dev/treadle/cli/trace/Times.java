package dev.treadle.cli.trace;

import java.util.Arrays;

/** Nanoseconds by state. */
final class Times {
    private long[] nanos = new long[State.FIRST_REASON];

    void add(int state, long more) {
        if (state >= nanos.length) nanos = Arrays.copyOf(nanos, state + 1);
        nanos[state] += more;
    }

    void add(Times other, int sign) {
        for (int state = 0; state < other.nanos.length; state++) add(state, sign * other.nanos[state]);
    }

    long in(State state) {
        return state.index() < nanos.length ? nanos[state.index()] : 0;
    }

    long blocked() {
        return Arrays.stream(nanos, State.FIRST_REASON, nanos.length).sum();
    }
}
