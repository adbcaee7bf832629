package dev.treadle.internal.diag.metrics;

import static java.util.Locale.ROOT;

import dev.treadle.internal.account.Group;
import dev.treadle.internal.account.LatencyHistogram;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.metrics.MetricsCollector.Summary;
import dev.treadle.internal.sched.Membership;
import dev.treadle.internal.timer.Clock;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The accounts of every scheduling group, as the commands show them.
 *
 * @param nanos when they were read, or after {@link #since} the time that they cover
 */
public record GroupTable(long nanos, List<Row> rows) {
    /** In JSON. A dump's "groups" are goroutines with one stack. */
    private static final String MEMBER = "schedulingGroups";

    private static final int MOST_ON_SCREEN = 10;

    /** One group. */
    public record Row(
            String name,
            int weight,
            boolean overloaded,
            long goroutines,
            long cpuNanos,
            long waitNanos,
            Summary waits) {
        private Row(Group group) {
            this(
                    group.name(),
                    group.weight(),
                    group.isOverloaded(),
                    group.goroutines(),
                    group.cpuNanos(),
                    group.waitNanos(),
                    new Summary(group.waits()));
        }

        /** Returns its name for a line of text. */
        public String quotedName() {
            return '"' + Text.inert(name) + '"';
        }

        public long waitQuantile(double quantile) {
            return LatencyHistogram.quantile(waits.counts(), quantile);
        }

        private Row since(@Nullable Row earlier) {
            if (earlier == null) return this;
            var later = new Summary(LatencyHistogram.difference(waits.counts(), earlier.waits.counts()));
            return new Row(
                    name,
                    weight,
                    overloaded,
                    goroutines,
                    cpuNanos - earlier.cpuNanos,
                    waitNanos - earlier.waitNanos,
                    later);
        }

        private Json json() {
            return new Json()
                    .put("name", name)
                    .put("weight", weight)
                    .put("overloaded", overloaded)
                    .put("goroutines", goroutines)
                    .put("cpuSeconds", cpuNanos / 1e9)
                    .put("runnableSeconds", waitNanos / 1e9)
                    .put("latency", waits.json());
        }
    }

    /** Returns the totals, in the order of the names. */
    public static GroupTable read() {
        Membership.flushAll();
        return new GroupTable(Clock.now(), Group.all().stream().map(Row::new).toList());
    }

    /** Returns what has been added in between, with the group that used most CPU time first. */
    public GroupTable since(GroupTable earlier) {
        Map<String, Row> before = new HashMap<>();
        for (Row row : earlier.rows) before.put(row.name, row);
        List<Row> changes = rows.stream()
                .map(row -> row.since(before.get(row.name)))
                .sorted(Comparator.comparingLong(Row::cpuNanos).reversed())
                .toList();
        return new GroupTable(Math.max(nanos - earlier.nanos, 1), changes);
    }

    /** Returns how many CPUs a group has used, for a table from {@link #since}. */
    public double cpus(Row row) {
        return (double) row.cpuNanos / nanos;
    }

    /** Adds a member to the object, if there is any group. */
    public void addTo(Json json) {
        if (!rows.isEmpty()) json.put(MEMBER, rows.stream().map(Row::json).toList());
    }

    /** Returns lines for {@code treadle metrics}. The name comes last, since it may hold anything. */
    public String metrics() {
        var text = new StringBuilder();
        for (Row row : rows) {
            text.append(metric(row, "weight:weight", String.valueOf(row.weight)))
                    .append(metric(row, "overloaded:bool", String.valueOf(row.overloaded)))
                    .append(metric(row, "goroutines:goroutines", String.valueOf(row.goroutines)))
                    .append(metric(row, "cpu:seconds", String.valueOf(row.cpuNanos / 1e9)))
                    .append(metric(row, "runnable:seconds", String.valueOf(row.waitNanos / 1e9)))
                    .append(metric(row, "latencies:seconds", row.waits.toString()));
        }
        return text.toString();
    }

    private static String metric(Row row, String name, String value) {
        return String.format(ROOT, "%-42s %s in %s\n", "/sched/group/" + name, value, row.quotedName());
    }

    /** Returns the part of {@code treadle top} for a table from {@link #since}. Overloaded groups come first. */
    String screen() {
        if (rows.isEmpty()) return "";
        var text = new StringBuilder("\n  CPUS  WEIGHT  GOROUTINES   WAIT P99  STATE       SCHEDULING GROUP\n");
        rows.stream()
                .sorted(Comparator.comparing(row -> !row.overloaded))
                .limit(MOST_ON_SCREEN)
                .forEach(row -> text.append(String.format(
                        ROOT,
                        "%6.2f %7d %,11d %10s  %-10s  %s\n",
                        cpus(row),
                        row.weight,
                        row.goroutines,
                        row.waitQuantile(0.99) == 0 ? "-" : MetricsCollector.time(row.waitQuantile(0.99)),
                        row.overloaded ? "overloaded" : "-",
                        Text.inert(row.name))));
        if (rows.size() > MOST_ON_SCREEN) text.append("  and " + (rows.size() - MOST_ON_SCREEN) + " more\n");
        return text.toString();
    }
}
