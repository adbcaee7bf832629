package dev.treadle.micrometer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.SchedulingGroup;
import dev.treadle.diagnostics.Histogram;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Spin;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.CountAtBucket;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class GroupMetersTest {
    private final MeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    @Test
    void aGroupThatIsMadeAfterBindingGetsMeters() {
        var stop = new AtomicBoolean();
        try (var metrics = new TreadleMetrics(Tags.of("app", "shop"));
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            metrics.bindTo(registry);
            SchedulingGroup late = SchedulingGroup.named("late");
            late.setWeight(25);
            try (var _ = late.enter()) {
                for (int i = 0; i < 20; i++) scheduler.go(() -> Spin.preemptiblyUntil(stop::get));
                Await.until(() -> gauge("overloaded") == 1);
                Await.until(() -> gauge("goroutines") == 20 && gauge("weight") == 25);
            } finally {
                stop.set(true);
            }
        }
        System.gc(); // Meters must not lose their subjects.
        Duration cpu = SchedulingGroup.named("late").stats().cpuTime();
        assertThat(registry.get("treadle.group.cpu.seconds")
                        .tags("group", "late", "app", "shop")
                        .functionCounter()
                        .count())
                .isPositive()
                .isEqualTo(cpu.toNanos() / 1e9);
        assertThat(gauge("goroutines")).isZero();
    }

    @Test
    void theTimersHaveEveryWaitSinceBindingInItsBucket() {
        SchedulingGroup group = SchedulingGroup.named("timed");
        yieldIn(group, 100);
        Histogram before = group.stats().waits();
        try (var metrics = new TreadleMetrics()) {
            metrics.bindTo(registry);
            yieldIn(group, 5_000);
        }
        Histogram waits = group.stats().waits().since(before);
        Timer timer = registry.get("treadle.group.scheduling.delay")
                .tag("group", "timed")
                .timer();
        assertThat(timer.count()).isEqualTo(waits.count()).isGreaterThanOrEqualTo(5_000);
        CountAtBucket[] buckets = timer.takeSnapshot().histogramCounts();
        assertThat(buckets).hasSize(19).allSatisfy(bucket -> {
            Duration limit = Duration.ofNanos((long) bucket.bucket(NANOSECONDS));
            Duration quarterMore = limit.plus(limit.dividedBy(4));
            assertThat((long) bucket.count()).isBetween(waits.countBelow(limit), waits.countBelow(quarterMore));
        });
        assertThat(timer.max(NANOSECONDS) / waits.quantile(1).toNanos()).isBetween(0.8, 1.0);
        assertThat(registry.get("treadle.scheduling.delay").timer().count()).isBetween(300L, 2_000L);
    }

    @Test
    void aFloodOfWaitsIsThinned() {
        SchedulingGroup group = SchedulingGroup.named("flood");
        yieldIn(group, 2 * WaitTimer.MOST_RECORDS);
        new WaitTimer(registry, "flood", Tags.empty(), "").update(group.stats().waits());
        assertThat(registry.get("flood").timer().count()).isEqualTo(WaitTimer.MOST_RECORDS);
    }

    @Test
    void closingEndsTheThread() {
        try (var metrics = new TreadleMetrics()) {
            metrics.bindTo(registry);
            assertThat(isPolling()).isTrue();
        }
        Await.until(() -> !isPolling());
    }

    private static boolean isPolling() {
        return Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().equals("treadle-micrometer"));
    }

    /** Has ten goroutines take turns on one P, so that each yield is a wait. */
    private static void yieldIn(SchedulingGroup group, int times) {
        try (var scheduler = Scheduler.builder().maxProcs(1).build();
                var _ = group.enter()) {
            for (int i = 0; i < 10; i++) {
                scheduler.go(() -> {
                    for (int turn = 0; turn < times / 10; turn++) Go.gosched();
                });
            }
        }
    }

    private double gauge(String name) {
        Gauge gauge =
                registry.find("treadle.group." + name).tag("group", "late").gauge();
        return gauge == null ? Double.NaN : gauge.value();
    }
}
