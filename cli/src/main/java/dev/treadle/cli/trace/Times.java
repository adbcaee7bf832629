package dev.treadle.cli.trace;

import dev.treadle.internal.sched.Inspector.Delay;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Nanoseconds by state, and those of the runnable time that the policy caused. */
final class Times {
    private long[] nanos = new long[State.FIRST_REASON];
    private final Map<Delay, Long> delays = new EnumMap<>(Delay.class);

    void add(int state, long more) {
        if (state >= nanos.length) nanos = Arrays.copyOf(nanos, state + 1);
        nanos[state] += more;
    }

    void add(Times other, int sign) {
        for (int state = 0; state < other.nanos.length; state++) add(state, sign * other.nanos[state]);
        other.delays.forEach((delay, more) -> delays.merge(delay, sign * more, Long::sum));
    }

    /** Counts time in a queue, if that is one of the policy's. It is also to be added as runnable. */
    void addQueued(@Nullable Queue queue, long more) {
        if (queue != null && queue.delay != null) delays.merge(queue.delay, more, Long::sum);
    }

    /** Counts the time that a change puts an end to. */
    void add(Step.Change change, long time) {
        addQueued(change.left(), time - change.queuedSince());
        if (change.before().isLive() && !change.after().is(change.before()))
            add(change.before().index(), time - change.since());
    }

    /** Returns the nanoseconds by the states' indices. Any state beyond the array's end has none. */
    long[] byState() {
        return nanos.clone();
    }

    long delayed(Delay delay) {
        return delays.getOrDefault(delay, 0L);
    }

    long in(State state) {
        return state.index() < nanos.length ? nanos[state.index()] : 0;
    }

    long blocked() {
        return Arrays.stream(nanos, State.FIRST_REASON, nanos.length).sum();
    }
}
