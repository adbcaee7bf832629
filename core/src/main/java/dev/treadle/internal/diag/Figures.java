package dev.treadle.internal.diag;

import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Roll;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Schedulers;
import dev.treadle.internal.sched.Snapshot;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;

/** The metrics (O8), summed over the JVM's schedulers. Reading them visits each P and M, and no goroutine. */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
public record Figures(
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

    public static Figures read() {
        Schedulers.startDefaultUnderAgent();
        Roll roll = Schedulers.roll();
        List<Snapshot> live = roll.live().stream().map(Snapshot::of).toList();
        long running = 0;
        long runnable = 0;
        for (SchedulerCore scheduler : roll.live()) {
            runnable += Inspector.runnable(scheduler);
            running += Inspector.machines(scheduler).stream()
                    .filter(machine ->
                            machine.activity() == Activity.RUNNING || machine.activity() == Activity.DETACHED)
                    .count();
        }
        return new Figures(
                sum(live, Snapshot::maxProcs),
                sum(live, Snapshot::threads),
                roll.threadsCreated() + sum(live, Snapshot::threadsCreated),
                sum(live, Snapshot::goroutines),
                roll.goroutinesCreated() + sum(live, Snapshot::goroutinesCreated),
                running,
                runnable,
                sum(live, Snapshot::blocked),
                sum(live, Snapshot::detached),
                sum(live, Snapshot::suspended),
                sum(live, Snapshot::queuedLongWork),
                sum(live, Snapshot::held),
                sum(live, Snapshot::heldForMemory),
                roll.steals() + sum(live, Snapshot::steals),
                roll.handOffs() + sum(live, Snapshot::handOffs),
                roll.preemptions() + sum(live, Snapshot::preemptions),
                roll.detaches() + sum(live, Snapshot::detaches),
                Sampler.LOCK_WAIT_NANOS.get(),
                Sampler.LATENCIES.read(),
                Sampler.PAUSES.read());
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

    /** A histogram in a few figures. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    public record Summary(long[] counts) {
        public Json json() {
            return new Json()
                    .put("samples", Arrays.stream(counts).sum())
                    .put("p50", Buckets.quantile(counts, 0.5) / 1e9)
                    .put("p99", Buckets.quantile(counts, 0.99) / 1e9)
                    .put("max", Buckets.quantile(counts, 1) / 1e9);
        }

        @Override
        public String toString() {
            long samples = Arrays.stream(counts).sum();
            if (samples == 0) return "no samples";
            return "p50 " + time(Buckets.quantile(counts, 0.5)) + ", p99 " + time(Buckets.quantile(counts, 0.99))
                    + ", max " + time(Buckets.quantile(counts, 1)) + " (" + samples + " samples)";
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

    private static long sum(List<Snapshot> snapshots, ToLongFunction<Snapshot> figure) {
        return snapshots.stream().mapToLong(figure).sum();
    }
}
