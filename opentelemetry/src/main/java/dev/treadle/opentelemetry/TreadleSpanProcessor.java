package dev.treadle.opentelemetry;

import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.internal.ExtendedSpanProcessor;
import java.time.Duration;

/**
 * Puts on each server span what the goroutine that started it used until the span ended, on whichever thread that was. A
 * span that starts on any other thread, or in a JVM without Treadle, is left as it is.
 */
public final class TreadleSpanProcessor implements ExtendedSpanProcessor {
    /** The goroutine's CPU time, in seconds. */
    public static final AttributeKey<Double> CPU_TIME = AttributeKey.doubleKey("treadle.cpu_time");

    /** For how long the goroutine could have run and had no P, in seconds. */
    public static final AttributeKey<Double> SCHEDULING_DELAY = AttributeKey.doubleKey("treadle.scheduling_delay");

    private final OpenSpans open = new OpenSpans();

    /** Creates a processor, for {@code SdkTracerProviderBuilder.addSpanProcessor}. Its place among the others is free. */
    public TreadleSpanProcessor() {}

    @Override
    public void onStart(Context parent, ReadWriteSpan span) {
        if (span.getKind() != SpanKind.SERVER) return;
        GoroutineUsage usage = GoroutineUsage.start();
        if (usage != null) open.put(span, usage);
    }

    @Override
    public void onEnding(ReadWriteSpan span) {
        GoroutineUsage usage = span.getKind() == SpanKind.SERVER ? open.remove(span) : null;
        if (usage == null) return;
        span.setAttribute(CPU_TIME, seconds(usage.cpuTime().get()));
        span.setAttribute(SCHEDULING_DELAY, seconds(usage.runnableTime().get()));
    }

    @Override
    public void onEnd(ReadableSpan span) {}

    @Override
    public boolean isStartRequired() {
        return true;
    }

    @Override
    public boolean isOnEndingRequired() {
        return true;
    }

    @Override
    public boolean isEndRequired() {
        return false;
    }

    private static double seconds(Duration time) {
        return time.toNanos() / 1e9;
    }
}
