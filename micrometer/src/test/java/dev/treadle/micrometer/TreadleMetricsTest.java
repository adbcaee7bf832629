package dev.treadle.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Channel;
import dev.treadle.Scheduler;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Spin;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class TreadleMetricsTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void metersFollowTheSchedulersAndCountersOutliveThem() {
        try (var metrics = new TreadleMetrics(Tags.of("app", "shop"))) {
            metrics.bindTo(registry);
            System.gc(); // Meters must not lose their subjects.
            FunctionCounter started = registry.get("treadle.goroutines.started").functionCounter();
            double startedBefore = started.count();
            double waitsBefore = latency("+Inf").count();
            Channel<String> gate = Channel.unbuffered();
            try (var scheduler = Scheduler.builder().maxProcs(3).build()) {
                for (int i = 0; i < 1000; i++) scheduler.go(gate::receiveOrNull);
                Await.until(() -> registry.get("treadle.goroutines")
                                .tag("state", "waiting")
                                .gauge()
                                .value()
                        == 1000);
                assertThat(registry.get("treadle.processors")
                                .tag("app", "shop")
                                .gauge()
                                .value())
                        .isEqualTo(3);
                gate.close();
            }
            assertThat(registry.get("treadle.threads").gauge().value()).isZero();
            assertThat(started.count() - startedBefore).isEqualTo(1000);
            assertThat(latency("+Inf").count() - waitsBefore).isBetween(125.0, 400.0); // One in eight of 2,000 waits.
            assertThat(latency("1.0E-5").count()).isLessThan(latency("10.0").count());
        }
    }

    @Test
    void workThatIsHeldBackHasAGaugeForEachReason() {
        var stop = new AtomicBoolean();
        try (var metrics = new TreadleMetrics();
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            metrics.bindTo(registry);
            try {
                for (int i = 0; i < 3; i++) scheduler.go(() -> Spin.preemptiblyUntil(stop::get));
                Await.until(() -> delayed("long_work") > 0);
                for (int i = 0; i < 200; i++) scheduler.go(() -> Spin.until(stop::get));
                Await.until(() -> delayed("held") > 0);
                assertThat(delayed("held_for_memory")).isZero();
                Await.until(() -> delayed("suspended") > 0);
            } finally {
                stop.set(true);
            }
        }
        assertThat(registry.get("treadle.delayed").gauges()).hasSize(4).allMatch(gauge -> gauge.value() == 0);
    }

    private double delayed(String reason) {
        return registry.get("treadle.delayed").tag("reason", reason).gauge().value();
    }

    private FunctionCounter latency(String limit) {
        return registry.get("treadle.scheduling.latency").tag("le", limit).functionCounter();
    }
}
