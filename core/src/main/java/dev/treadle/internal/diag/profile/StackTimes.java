package dev.treadle.internal.diag.profile;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Samples and their time, summed by stack in bounded memory. */
final class StackTimes {
    /** Beyond this many frames in all, a new stack counts as {@code otherStacks}. They take about 10 MB. */
    private static final int MOST_FRAMES = 2_000_000;

    private final Map<Key, Total> totals = new HashMap<>();
    /** One copy of each frame, which the stacks share. */
    private final Map<StackTraceElement, StackTraceElement> frames = new HashMap<>();

    private long room = MOST_FRAMES;

    private record Key(String group, List<StackTraceElement> stack) {}

    private record Total(long samples, long nanos) {
        Total plus(Total other) {
            return new Total(samples + other.samples, nanos + other.nanos);
        }
    }

    void add(List<StackTraceElement> stack, long samples, long nanos) {
        add("", stack, samples, nanos);
    }

    /** Takes the scheduling group's name, which is empty for none. */
    synchronized void add(String group, List<StackTraceElement> stack, long samples, long nanos) {
        var key = new Key(group, stack);
        if (!totals.containsKey(key)) {
            room -= stack.size();
            key = new Key(group, room < 0 ? Pprof.placeholder("otherStacks") : shared(stack));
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
        totals.forEach((key, total) -> profile.add(key.group(), key.stack(), total.samples(), total.nanos()));
        return profile;
    }

    private List<StackTraceElement> shared(List<StackTraceElement> stack) {
        return stack.stream()
                .map(frame -> frames.computeIfAbsent(frame, first -> first))
                .toList();
    }
}
