package dev.treadle.internal.doctor;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Sample.Load;
import dev.treadle.internal.doctor.Sample.OnCpu;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out where the CPUs go, and why runnable goroutines wait for them. */
final class LoadRules {
    private static final int CHURN_PER_SECOND = 10_000;
    /** Starting and ending a goroutine costs about a tenth of this. */
    private static final long TINY_NANOS = 5_000;

    private static final int LEAST_QUEUE_GROWTH = 100;
    private static final int LONG_RING = 32;
    private static final int IMBALANCE = 8;
    /** Runnable goroutines for each P that are too many, while CPUs are to spare. */
    static final int BACKLOG = 2;
    /** With every CPU in use, a short queue is only a batch job that keeps them fed. */
    private static final int BACKLOG_WITHOUT_SPARE_CPU = 20;

    final List<Problem> findings = new ArrayList<>();
    final List<String> notes = new ArrayList<>();

    private final Evidence evidence;
    private final Set<Long> blamed;
    private final int cpus = Runtime.getRuntime().availableProcessors();

    LoadRules(Evidence evidence, Set<Long> blamed) {
        this.evidence = evidence;
        this.blamed = new HashSet<>(blamed);
        boolean churns = churn();
        for (SchedulerCore scheduler : evidence.samples.getLast().loads().keySet()) {
            List<Load> loads = evidence.samples.stream()
                    .map(sample -> sample.loads().get(scheduler))
                    .filter(Objects::nonNull)
                    .toList();
            if (loads.size() < Evidence.FEWEST_SAMPLES) continue;
            String name = Text.inert(scheduler.name());
            quota(name, loads.getLast().state());
            boolean explained = churns || growth(name, loads) || imbalance(name, loads);
            var hogs = new HogRules(evidence, loads, this.blamed);
            // More Ps would not help where hogs fill every CPU.
            boolean filled = hogs.areMany && loads.getLast().state().maxProcs() >= cpus;
            if (!explained && !filled) backlog(name, loads);
            findings.addAll(hogs.findings);
            heldBack(name, loads);
            suspension(name, loads.getLast().state());
        }
    }

    private boolean churn() {
        long started = evidence.after.goroutinesCreated() - evidence.before.goroutinesCreated();
        long ended = started - (evidence.after.goroutines() - evidence.before.goroutines());
        if (ended < CHURN_PER_SECOND * evidence.seconds() || evidence.cpuNanos > TINY_NANOS * ended) return false;
        findings.add(Problem.of(
                Cause.GOROUTINE_CHURN,
                blameCreator(),
                "%,.0f goroutines start each second, and each gets %s of CPU, its start and end included.",
                started / evidence.seconds(),
                MetricsCollector.time(evidence.cpuNanos / ended)));
        return true;
    }

    private boolean growth(String name, List<Load> loads) {
        long[] runnable = series(loads, Load::runnable);
        long least = Math.max(LEAST_QUEUE_GROWTH, runnable[0] / 50);
        if (!WaiterHistory.rises(runnable, least) || WaiterHistory.usual(runnable) == 0) return false;
        StackTraceElement creator = blameCreator();
        findings.add(Problem.of(
                Cause.GROWING_QUEUE,
                creator != null ? creator : busiest(onCpu(loads)),
                "Runnable goroutines of scheduler %s grew from %,d to %,d; the global queue holds %,d.%s",
                name,
                runnable[0],
                runnable[runnable.length - 1],
                loads.getLast().state().globalQueue(),
                waits()));
        return true;
    }

    private boolean imbalance(String name, List<Load> loads) {
        int processors = loads.getLast().state().maxProcs();
        for (int id = 0; processors > 1 && id < processors; id++) {
            int suspect = id;
            long[] own = series(loads, load -> ring(load, suspect));
            long[] excess = series(loads, load -> ring(load, suspect) - IMBALANCE * othersShare(load, suspect));
            if (WaiterHistory.usual(own) < LONG_RING || WaiterHistory.usual(excess) < 0) continue;
            findings.add(Problem.of(
                    Cause.OVERLOADED_PROCESSOR,
                    busiest(onCpu(loads).filter(one -> one.processor() == suspect)),
                    "P%d of scheduler %s mostly had %,d or more goroutines queued, and the other Ps %,d each.%s",
                    suspect,
                    name,
                    WaiterHistory.usual(own),
                    WaiterHistory.usual(series(loads, load -> othersShare(load, suspect))),
                    waits()));
            return true;
        }
        return false;
    }

    private void backlog(String name, List<Load> loads) {
        int processors = loads.getLast().state().maxProcs();
        long runnable = WaiterHistory.usual(series(loads, Load::runnable));
        if (runnable < (long) BACKLOG * processors) return;
        if (processors >= cpus && runnable < (long) BACKLOG_WITHOUT_SPARE_CPU * processors) {
            notes.add("Scheduler " + name + " keeps every CPU busy, with a short queue of about " + runnable + ".");
            return;
        }
        findings.add(Problem.of(
                Cause.TOO_FEW_PROCESSORS,
                busiest(onCpu(loads)),
                "Scheduler %s mostly had %,d or more runnable goroutines, with GOMAXPROCS=%d on %d CPUs.%s",
                name,
                runnable,
                processors,
                cpus,
                waits()));
    }

    private void heldBack(String name, List<Load> loads) {
        long held = WaiterHistory.usual(series(loads, load -> load.state().held()));
        boolean savesMemory =
                WaiterHistory.usual(series(loads, load -> load.state().savesMemory() ? 1 : 0)) > 0;
        if (savesMemory) {
            notes.add("Long work has much of the heap, so scheduler " + name + " finishes it before it starts more."
                    + (held == 0 ? "" : " It mostly held " + held + " or more goroutines.")
                    + " A larger heap would let other work go first.");
        } else if (held > 0) {
            notes.add("Scheduler " + name + " mostly held " + held + " or more new goroutines behind long work.");
        }
    }

    private void suspension(String name, SchedulerSnapshot state) {
        boolean missed = state.suspension() == SchedulerStats.Suspension.TURNED_OFF && state.detaches() > 0;
        String cause =
                missed ? "treadle.suspend is false" : state.suspensionFailure().orElse(null);
        if (cause == null) return;
        notes.add("Scheduler " + name + " cannot suspend goroutines: " + Text.inert(cause)
                + ". Those that compute are detached instead, and compete with other work for the CPUs.");
    }

    /** Two Ps are never too many: that is the default under even the smallest quota. */
    private void quota(String name, SchedulerSnapshot state) {
        if (state.maxProcs() <= Math.max(cpus, 2)) return;
        findings.add(Problem.of(
                Cause.MAX_PROCS_ABOVE_QUOTA,
                null,
                "Scheduler %s has %d Ps (source: %s), but the process may use only %d CPUs, so under load the kernel"
                        + " stalls them.",
                name,
                state.maxProcs(),
                state.maxProcsSource().name().toLowerCase(Locale.ROOT),
                cpus));
    }

    private @Nullable StackTraceElement blameCreator() {
        List<EventCounter.Event> starts = evidence.events.starts.list();
        starts.forEach(event -> blamed.add(event.id()));
        return Evidence.commonest(starts.stream(), EventCounter.Event::site);
    }

    private String waits() {
        long nanos = evidence.latency(0.99);
        return nanos == 0 ? "" : " The 99th percentile of the wait for a P was " + MetricsCollector.time(nanos) + ".";
    }

    private static long ring(Load load, int processor) {
        List<Integer> rings = load.state().localQueues();
        return processor < rings.size() ? rings.get(processor) : 0;
    }

    /**
     * Returns the other Ps' mean backlog. It includes the global queue, where full rings spill when all Ps are behind.
     */
    private static long othersShare(Load load, int processor) {
        return (load.runnable() - ring(load, processor)) / Math.max(load.state().maxProcs() - 1, 1);
    }

    static long[] series(List<Load> loads, ToLongFunction<Load> value) {
        return loads.stream().mapToLong(value).toArray();
    }

    static Stream<OnCpu> onCpu(List<Load> loads) {
        return loads.stream().flatMap(load -> load.onCpu().stream());
    }

    private static @Nullable StackTraceElement busiest(Stream<OnCpu> seen) {
        return Evidence.commonest(seen, OnCpu::site);
    }
}
