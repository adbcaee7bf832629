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
 * Binds {@link Metrics} and each scheduling group's accounts as meters named {@code treadle.*}. From the first binding
 * until it is closed, it {@linkplain Diagnostics#sampleTimes samples times}, and a daemon thread updates the timers and the
 * groups' meters once a second. Treadle's Spring Boot starter declares one as a bean.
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
    private final List<Registration> registrations = new ArrayList<>();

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
        registrations.add(Diagnostics.sampleTimes());
        registrations.add(Poller.start(registry, tags));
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

    /** Stops the sampling. The timers and the groups' meters keep their last values, and the others go on working. */
    @Override
    public synchronized void close() {
        registrations.forEach(Registration::close);
        registrations.clear();
    }

    private void state(MeterRegistry registry, String state, ToDoubleFunction<Metrics> value) {
        gauge(registry, "goroutines", tags.and("state", state), "Goroutines in each state", value);
    }

    /** A meter of its own, since these are runnable too, and the states must add up. */
    private void delayed(MeterRegistry registry, String reason, ToDoubleFunction<Metrics> value) {
        gauge(registry, "delayed", tags.and("reason", reason), "Runnable goroutines that the policy holds back", value);
    }

    /** Cumulative buckets, a decade wide. The timer {@code treadle.scheduling.delay} has the same waits in finer ones. */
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
