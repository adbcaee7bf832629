package dev.treadle.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.GroupStats;
import dev.treadle.diagnostics.Registration;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** Keeps up one registry's meters that Micrometer cannot pull: the timers, and those of groups that appear later. */
final class Poller implements Registration {
    private final MeterRegistry registry;
    private final Tags tags;
    private final CountDownLatch closed = new CountDownLatch(1);

    @GuardedBy("this")
    private final WaitTimer delay;

    @GuardedBy("this")
    private final Map<String, GroupMeters> groups = new HashMap<>();

    private Poller(MeterRegistry registry, Tags tags) {
        this.registry = registry;
        this.tags = tags;
        this.delay = new WaitTimer(registry, "treadle.scheduling.delay", tags, "One in eight of the waits for a P");
        delay.skip(Diagnostics.metrics().schedulingLatency());
        for (GroupStats stats : Diagnostics.groups()) {
            var meters = new GroupMeters(registry, tags, stats);
            meters.skipWaitsSoFar();
            groups.put(stats.name(), meters);
        }
    }

    /** Polls until the result or the registry is closed. */
    static Registration start(MeterRegistry registry, Tags tags) {
        var poller = new Poller(registry, tags);
        // A platform thread, so that it neither waits for a P nor shows in what it measures.
        Thread.ofPlatform()
                .name("treadle-micrometer")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .start(poller::run);
        return poller;
    }

    private void run() {
        try {
            while (!closed.await(1, SECONDS) && !registry.isClosed()) poll();
        } catch (InterruptedException _) {
            // A container ends the threads of an application that it undeploys.
        }
    }

    private synchronized void poll() {
        if (closed.getCount() == 0) return;
        delay.update(Diagnostics.metrics().schedulingLatency());
        for (GroupStats stats : Diagnostics.groups()) {
            groups.computeIfAbsent(stats.name(), _ -> new GroupMeters(registry, tags, stats))
                    .update(stats);
        }
    }

    /** Polls once more, for a registry's last push. */
    @Override
    public synchronized void close() {
        poll();
        closed.countDown();
    }
}
