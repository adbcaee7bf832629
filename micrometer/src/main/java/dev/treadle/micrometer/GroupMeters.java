package dev.treadle.micrometer;

import dev.treadle.diagnostics.GroupStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.function.Supplier;

/** One scheduling group's meters. They show the last poll, so a scrape of many groups does not visit the Ms for each. */
final class GroupMeters {
    private final WaitTimer delay;
    private volatile GroupStats latest;

    GroupMeters(MeterRegistry registry, Tags common, GroupStats first) {
        latest = first;
        Tags tags = common.and("group", first.name());
        delay = new WaitTimer(registry, "treadle.group.scheduling.delay", tags, "The group's waits for a P");
        FunctionCounter.builder("treadle.group.cpu.seconds", this, GroupMeters::cpuSeconds)
                .tags(tags)
                .description("CPU time of the group's goroutines")
                .register(registry);
        // These hold this object strongly, which the counter does not.
        gauge(registry, "goroutines", tags, "Goroutines in the group", () -> latest.goroutines());
        gauge(registry, "weight", tags, "The group's share while Ps are short", () -> latest.weight());
        gauge(registry, "overloaded", tags, "1 while the group's work has a standing wait for a P", this::overloaded);
    }

    void skipWaitsSoFar() {
        delay.skip(latest.waits());
    }

    void update(GroupStats stats) {
        latest = stats;
        delay.update(stats.waits());
    }

    private double cpuSeconds() {
        return latest.cpuTime().toNanos() / 1e9;
    }

    private int overloaded() {
        return latest.isOverloaded() ? 1 : 0;
    }

    private static void gauge(MeterRegistry registry, String name, Tags tags, String about, Supplier<Number> value) {
        Gauge.builder("treadle.group." + name, value)
                .tags(tags)
                .description(about)
                .register(registry);
    }
}
