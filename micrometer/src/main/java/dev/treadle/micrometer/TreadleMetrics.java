package dev.treadle.micrometer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.Metrics;
import dev.treadle.diagnostics.Registration;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;

/**
 * Binds {@link Metrics} as meters named {@code treadle.*}. From the first binding until it is closed, it {@linkplain
 * Diagnostics#sampleTimes samples times}. In Spring Boot, declare one as a bean.
 */
public final class TreadleMetrics implements MeterBinder, AutoCloseable {
    /** From 10 µs to 10 s. */
    private static final List<Duration> LATENCY_LIMITS = LongStream.iterate(10_000, nanos -> nanos * 10)
            .limit(7)
            .mapToObj(Duration::ofNanos)
            .toList();

    /** A registry holds a counter's subject weakly, and callers seldom keep their binder. */
    private static final Object ANCHOR = new Object();

    private final Tags tags;

    @GuardedBy("this")
    private final List<Registration> samplings = new ArrayList<>();

    /** Creates a binder whose meters have no tags but their own. */
    public TreadleMetrics() {
        this(Tags.empty());
    }

    /** Creates a binder that adds these tags to each meter. */
    public TreadleMetrics(Iterable<Tag> tags) {
        this.tags = Tags.of(tags);
    }

    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        samplings.add(Diagnostics.sampleTimes());
        gauge(registry, "processors", tags, "Ps, which is GOMAXPROCS", Metrics::maxProcs);
        gauge(registry, "threads", tags, "The schedulers' OS threads", Metrics::threads);
        gauge(registry, "detached", tags, "Goroutines that compute without a P", Metrics::detached);
        state(registry, "running", Metrics::running);
        state(registry, "runnable", Metrics::runnable);
        state(registry, "waiting", Metrics::waiting);
        state(registry, "blocked", Metrics::blocked);
        delayed(registry, "suspended", Metrics::suspended);
        delayed(registry, "long_work", Metrics::queuedLongWork);
        delayed(registry, "held", now -> now.held() - now.heldForMemory());
        delayed(registry, "held_for_memory", Metrics::heldForMemory);
        counter(registry, "threads.started", tags, "OS threads started", Metrics::threadsCreated);
        counter(registry, "goroutines.started", tags, "Goroutines started", Metrics::goroutinesCreated);
        counter(registry, "steals", tags, "Times that a P took goroutines from another", Metrics::steals);
        counter(registry, "handoffs", tags, "Times that a P left a blocked goroutine", Metrics::handOffs);
        counter(
                registry,
                "preemptions",
                tags,
                "Times that a goroutine yielded when asked, or was suspended",
                Metrics::preemptions);
        counter(
                registry,
                "detaches",
                tags,
                "Times that a P left a goroutine that went on computing",
                Metrics::detaches);
        counter(registry, "lock.wait.seconds", tags, "Estimated time waited for locks", now -> seconds(now.lockWait()));
        for (Duration limit : LATENCY_LIMITS) {
            latency(
                    registry,
                    String.valueOf(seconds(limit)),
                    now -> now.schedulingLatency().countBelow(limit));
        }
        latency(registry, "+Inf", now -> now.schedulingLatency().count());
    }

    /** Stops the sampling. The other meters go on working. */
    @Override
    public synchronized void close() {
        samplings.forEach(Registration::close);
        samplings.clear();
    }

    private void state(MeterRegistry registry, String state, ToDoubleFunction<Metrics> value) {
        gauge(registry, "goroutines", tags.and("state", state), "Goroutines in each state", value);
    }

    /** A meter of its own, since these are runnable too, and the states must add up. */
    private void delayed(MeterRegistry registry, String reason, ToDoubleFunction<Metrics> value) {
        gauge(registry, "delayed", tags.and("reason", reason), "Runnable goroutines that the policy holds back", value);
    }

    /** Cumulative buckets, from which a monitoring system takes quantiles over any window and any set of hosts. */
    private void latency(MeterRegistry registry, String limit, ToDoubleFunction<Metrics> value) {
        counter(
                registry,
                "scheduling.latency",
                tags.and("le", limit),
                "Sampled waits for a P, up to le seconds",
                value);
    }

    private static void gauge(
            MeterRegistry registry, String name, Tags tags, String about, ToDoubleFunction<Metrics> value) {
        Gauge.builder("treadle." + name, () -> value.applyAsDouble(Diagnostics.metrics()))
                .tags(tags)
                .description(about)
                .register(registry);
    }

    private static void counter(
            MeterRegistry registry, String name, Tags tags, String about, ToDoubleFunction<Metrics> value) {
        FunctionCounter.builder("treadle." + name, ANCHOR, _ -> value.applyAsDouble(Diagnostics.metrics()))
                .tags(tags)
                .description(about)
                .register(registry);
    }

    private static double seconds(Duration time) {
        return time.toNanos() / 1e9;
    }
}
