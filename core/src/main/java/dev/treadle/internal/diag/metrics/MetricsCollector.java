package dev.treadle.internal.diag.metrics;

import dev.treadle.internal.diag.Json;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;

/** The metrics, summed over the JVM's schedulers. Reading them visits each P and M, and no goroutine. */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
public record MetricsCollector(
        long maxProcs,
        long threads,
        long threadsCreated,
        long goroutines,
        long goroutinesCreated,
        long running,
        long runnable,
        long blocked,
        long detached,
        long suspended,
        long queuedLongWork,
        long held,
        long heldForMemory,
        long steals,
        long handOffs,
        long preemptions,
        long detaches,
        long lockWaitNanos,
        long[] latencies,
        long[] pauses) {

    public static MetricsCollector read() {
        LiveSchedulers.adopting();
        LiveSchedulers.Totals roll = LiveSchedulers.totals();
        List<SchedulerSnapshot> live =
                roll.live().stream().map(SchedulerSnapshot::of).toList();
        long running = 0;
        long runnable = 0;
        for (SchedulerCore scheduler : roll.live()) {
            runnable += Inspector.runnable(scheduler);
            running += Inspector.machines(scheduler).stream()
                    .filter(machine ->
                            machine.activity() == Activity.RUNNING || machine.activity() == Activity.DETACHED)
                    .count();
        }
        return new MetricsCollector(
                sum(live, SchedulerSnapshot::maxProcs),
                sum(live, SchedulerSnapshot::threads),
                roll.threadsCreated() + sum(live, SchedulerSnapshot::threadsCreated),
                sum(live, SchedulerSnapshot::goroutines),
                roll.goroutinesCreated() + sum(live, SchedulerSnapshot::goroutinesCreated),
                running,
                runnable,
                sum(live, SchedulerSnapshot::blocked),
                sum(live, SchedulerSnapshot::detached),
                sum(live, SchedulerSnapshot::suspended),
                sum(live, SchedulerSnapshot::queuedLongWork),
                sum(live, SchedulerSnapshot::held),
                sum(live, SchedulerSnapshot::heldForMemory),
                roll.steals() + sum(live, SchedulerSnapshot::steals),
                roll.handOffs() + sum(live, SchedulerSnapshot::handOffs),
                roll.preemptions() + sum(live, SchedulerSnapshot::preemptions),
                roll.detaches() + sum(live, SchedulerSnapshot::detaches),
                LatencySampler.LOCK_WAIT_NANOS.get(),
                LatencySampler.LATENCIES.read(),
                LatencySampler.PAUSES.read());
    }

    /** Writes a time for people, with three digits or so. */
    public static String time(long nanos) {
        if (nanos < 1_000_000) return String.format(Locale.ROOT, "%.1f us", nanos / 1e3);
        return nanos < 1_000_000_000
                ? String.format(Locale.ROOT, "%.1f ms", nanos / 1e6)
                : String.format(Locale.ROOT, "%.1f s", nanos / 1e9);
    }

    public long waiting() {
        return Math.max(goroutines - running - runnable - blocked, 0);
    }

    public String text() {
        var text = new StringBuilder();
        byName().forEach((name, value) -> text.append(String.format(Locale.ROOT, "%-42s %s\n", name, value)));
        return text.toString();
    }

    public Json json() {
        var json = new Json();
        byName().forEach((name, value) -> json.put(name, value instanceof Summary summary ? summary.json() : value));
        return json;
    }

    /** A histogram in a few numbers. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    public record Summary(long[] counts) {
        public Json json() {
            return new Json()
                    .put("samples", Arrays.stream(counts).sum())
                    .put("p50", LatencyHistogram.quantile(counts, 0.5) / 1e9)
                    .put("p99", LatencyHistogram.quantile(counts, 0.99) / 1e9)
                    .put("max", LatencyHistogram.quantile(counts, 1) / 1e9);
        }

        @Override
        public String toString() {
            long samples = Arrays.stream(counts).sum();
            if (samples == 0) return "no samples";
            return "p50 " + time(LatencyHistogram.quantile(counts, 0.5)) + ", p99 "
                    + time(LatencyHistogram.quantile(counts, 0.99)) + ", max "
                    + time(LatencyHistogram.quantile(counts, 1)) + " (" + samples + " samples)";
        }
    }

    /** Go's names, and names in its manner for what it lacks. */
    private Map<String, Object> byName() {
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("/sched/gomaxprocs:threads", maxProcs);
        all.put("/sched/threads/total:threads", threads);
        all.put("/sched/threads-created:threads", threadsCreated);
        all.put("/sched/goroutines:goroutines", goroutines);
        all.put("/sched/goroutines-created:goroutines", goroutinesCreated);
        all.put("/sched/goroutines/running:goroutines", running);
        all.put("/sched/goroutines/runnable:goroutines", runnable);
        all.put("/sched/goroutines/waiting:goroutines", waiting());
        all.put("/sched/goroutines/not-in-go:goroutines", blocked);
        all.put("/sched/goroutines/detached:goroutines", detached);
        all.put("/sched/goroutines/suspended:goroutines", suspended);
        all.put("/sched/goroutines/long-work:goroutines", queuedLongWork);
        all.put("/sched/goroutines/held:goroutines", held);
        all.put("/sched/goroutines/held/memory:goroutines", heldForMemory);
        all.put("/sched/steals:events", steals);
        all.put("/sched/hand-offs:events", handOffs);
        all.put("/sched/preemptions:events", preemptions);
        all.put("/sched/detaches:events", detaches);
        all.put("/sched/latencies:seconds", new Summary(latencies));
        all.put("/sched/pauses/total/gc:seconds", new Summary(pauses));
        all.put("/sync/mutex/wait/total:seconds", lockWaitNanos / 1e9);
        return all;
    }

    private static long sum(List<SchedulerSnapshot> snapshots, ToLongFunction<SchedulerSnapshot> counter) {
        return snapshots.stream().mapToLong(counter).sum();
    }
}
