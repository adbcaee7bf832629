package dev.treadle.internal.diag.profile;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Samples and their time, summed by stack in bounded memory. */
final class StackTimes {
    /** Beyond this many frames in all, a new stack counts as {@code otherStacks}. They take about 10 MB. */
    private static final int MOST_FRAMES = 2_000_000;

    private final Map<List<StackTraceElement>, Total> totals = new HashMap<>();
    /** One copy of each frame, which the stacks share. */
    private final Map<StackTraceElement, StackTraceElement> frames = new HashMap<>();

    private long room = MOST_FRAMES;

    private record Total(long samples, long nanos) {
        Total plus(Total other) {
            return new Total(samples + other.samples, nanos + other.nanos);
        }
    }

    synchronized void add(List<StackTraceElement> stack, long samples, long nanos) {
        List<StackTraceElement> key = stack;
        if (!totals.containsKey(stack)) {
            room -= stack.size();
            key = room < 0 ? Pprof.placeholder("otherStacks") : shared(stack);
        }
        totals.merge(key, new Total(samples, nanos), Total::plus);
    }

    synchronized long nanos() {
        return totals.values().stream().mapToLong(Total::nanos).sum();
    }

    /** Takes what the time is of, such as {@code cpu}. */
    synchronized Pprof toProfile(String type, long durationNanos) {
        var profile = new Pprof("samples/count", type + "/nanoseconds");
        profile.setDuration(durationNanos);
        totals.forEach((stack, total) -> profile.add(stack, total.samples(), total.nanos()));
        return profile;
    }

    private List<StackTraceElement> shared(List<StackTraceElement> stack) {
        return stack.stream()
                .map(frame -> frames.computeIfAbsent(frame, first -> first))
                .toList();
    }
}
