package dev.treadle.opentelemetry;

import static dev.treadle.opentelemetry.TreadleSpanProcessor.CPU_TIME;
import static dev.treadle.opentelemetry.TreadleSpanProcessor.SCHEDULING_DELAY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Scheduler;
import dev.treadle.diagnostics.Usage;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Spin;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class TreadleSpanProcessorTest {
    private static final Duration WORK = Duration.ofMillis(20);

    @AutoClose
    private final SdkTracerProvider tracing = SdkTracerProvider.builder()
            .addSpanProcessor(new TreadleSpanProcessor())
            .build();

    @AutoClose
    private final Scheduler scheduler = Scheduler.builder().maxProcs(1).build();

    @Test
    void aServerSpanHasItsOwnTimesAndNoOthers() {
        record Measured(Attributes span, Duration cpu, Duration delay) {}
        var stop = new AtomicBoolean();
        scheduler.go(() -> Spin.preemptiblyUntil(stop::get));
        Measured measured = onGoroutine(() -> {
            try {
                computeAndWait();
                Usage around = Usage.start();
                Span span = start(SpanKind.SERVER);
                computeAndWait();
                span.end();
                return new Measured(attributes(span), around.cpuTime(), around.runnableTime());
            } finally {
                stop.set(true);
            }
        });
        assertThat(measured.span.get(CPU_TIME)).isBetween(seconds(WORK), seconds(measured.cpu));
        assertThat(measured.span.get(SCHEDULING_DELAY)).isBetween(seconds(WORK), seconds(measured.delay));
    }

    @Test
    void aSpanMayEndOnAnotherThread() {
        Span span = onGoroutine(() -> {
            Span started = start(SpanKind.SERVER);
            Usage usage = Usage.start();
            Spin.until(() -> usage.cpuTime().compareTo(WORK) >= 0);
            return started;
        });
        span.end();
        assertThat(attributes(span).get(CPU_TIME)).isGreaterThanOrEqualTo(seconds(WORK));
    }

    @Test
    void otherKindsAndOtherThreadsAreLeftAlone() {
        Span client = onGoroutine(() -> start(SpanKind.CLIENT));
        Span onPlatformThread = start(SpanKind.SERVER);
        client.end();
        onPlatformThread.end();
        assertThat(attributes(client).asMap()).isEmpty();
        assertThat(attributes(onPlatformThread).asMap()).isEmpty();
    }

    @Test
    void aSpanThatNeverEndsKeepsNothing() {
        WeakReference<Thread> goroutine = onGoroutine(() -> {
            var _ = start(SpanKind.SERVER);
            return new WeakReference<>(Thread.currentThread());
        });
        Await.until(() -> {
            System.gc();
            onGoroutine(() -> start(SpanKind.SERVER)).end();
            return goroutine.refersTo(null);
        });
    }

    private static void computeAndWait() {
        Usage usage = Usage.start();
        while (usage.cpuTime().compareTo(WORK) < 0 || usage.runnableTime().compareTo(WORK) < 0) Thread.onSpinWait();
    }

    private <T> T onGoroutine(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> scheduler.go(task::run))
                .join();
    }

    private Span start(SpanKind kind) {
        return tracing.get("test").spanBuilder("span").setSpanKind(kind).startSpan();
    }

    private static Attributes attributes(Span span) {
        return ((ReadableSpan) span).toSpanData().getAttributes();
    }

    private static double seconds(Duration time) {
        return time.toNanos() / 1e9;
    }
}
