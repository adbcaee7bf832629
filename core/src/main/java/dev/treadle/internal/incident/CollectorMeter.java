package dev.treadle.internal.incident;

import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.timer.Clock;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import org.jspecify.annotations.Nullable;

/** Notices a collector that stalls the program with many pauses, none of which is long. */
final class CollectorMeter {
    /** A burst of collections while the heap grows is over sooner. */
    private static final long SHORTEST_WINDOW_NANOS = 5_000_000_000L;

    private final boolean readable =
            ModuleLayer.boot().findModule("java.management").isPresent();
    private final long window;
    private long windowStart = Clock.now();
    private long pausedAtStart = pausedNanos();

    CollectorMeter(long thresholdNanos) {
        this.window = Math.max(2 * thresholdNanos, SHORTEST_WINDOW_NANOS);
    }

    /** At the end of each window, says so if the pauses took more than half of it. */
    @Nullable
    String trouble(long now) {
        long elapsed = now - windowStart;
        if (elapsed < window) return null;
        long paused = pausedNanos() - pausedAtStart;
        windowStart = now;
        pausedAtStart += paused;
        if (2 * paused <= elapsed) return null;
        return "the collector paused the JVM for " + MetricsCollector.time(paused) + " of "
                + MetricsCollector.time(elapsed);
    }

    private long pausedNanos() {
        if (!readable) return 0;
        long millis = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            // ZGC and Shenandoah report their concurrent work under this name.
            if (!collector.getName().endsWith("Cycles")) millis += Math.max(collector.getCollectionTime(), 0);
        }
        return millis * 1_000_000;
    }
}
