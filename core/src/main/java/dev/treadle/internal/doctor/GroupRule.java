package dev.treadle.internal.doctor;

import static java.util.Locale.ROOT;

import dev.treadle.internal.account.Group;
import dev.treadle.internal.diag.metrics.GroupTable;
import dev.treadle.internal.diag.metrics.GroupTable.Row;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds scheduling groups that are overloaded, and says which groups use the CPU. It gathers its own evidence. */
final class GroupRule {
    /** A group that sheds load is overloaded only on and off, so "usually" would miss it. */
    private static final double LEAST_PART_OF_SAMPLES = 0.25;

    private static final long PERIOD_NANOS = 50_000_000;
    private static final int MOST_NAMED = 3;
    private static final double LEAST_CPUS = 0.005;

    private final GroupTable before = GroupTable.read();
    private final Map<String, Integer> overloadedSamples = new HashMap<>();
    private int samples;

    /** Returns a pause that also takes this rule's samples. */
    Predicate<Duration> sampling(Predicate<Duration> pause) {
        return time -> {
            long end = Clock.now() + time.toNanos();
            do {
                samples++;
                for (Group group : Group.all()) {
                    if (group.isOverloaded()) overloadedSamples.merge(group.name(), 1, Integer::sum);
                }
                if (!pause.test(Duration.ofNanos(Math.clamp(end - Clock.now(), 0, PERIOD_NANOS)))) return false;
            } while (Clock.now() < end);
            return true;
        };
    }

    /** For when the watch is over. */
    List<Problem> findings() {
        GroupTable table = GroupTable.read().since(before);
        return table.rows().stream()
                .filter(row -> partOverloaded(row) >= LEAST_PART_OF_SAMPLES)
                .sorted(Comparator.comparingInt(Row::weight).reversed())
                .limit(MOST_NAMED)
                .map(row -> describe(row, table))
                .toList();
    }

    private double partOverloaded(Row row) {
        return overloadedSamples.getOrDefault(row.name(), 0) / Math.max(samples, 1.0);
    }

    private Problem describe(Row row, GroupTable table) {
        long wait = row.waitQuantile(0.99);
        return Problem.of(
                Problem.Cause.OVERLOADED_GROUP,
                null,
                "Group %s, of weight %d and with %,d goroutines, had a standing wait for a P in %.0f%% of the samples,"
                        + " and used %.2f CPUs.%s %s",
                row.quotedName(),
                row.weight(),
                row.goroutines(),
                100 * partOverloaded(row),
                table.cpus(row),
                wait == 0 ? "" : " The 99th percentile of its waits was " + MetricsCollector.time(wait) + ".",
                rivals(row, table));
    }

    private static String rivals(Row overloaded, GroupTable table) {
        String others = table.rows().stream()
                .filter(row -> !row.name().equals(overloaded.name()) && table.cpus(row) >= LEAST_CPUS)
                .limit(MOST_NAMED)
                .map(row -> String.format(ROOT, "%s (weight %d) %.2f", row.quotedName(), row.weight(), table.cpus(row)))
                .collect(Collectors.joining(", "));
        return others.isEmpty() ? "No other group used the CPU." : "CPUs that other groups used: " + others + ".";
    }
}
