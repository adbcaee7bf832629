package dev.treadle.internal.doctor;

import static dev.treadle.internal.doctor.Statistics.series;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.doctor.Observation.Readiness;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Sample.Load;
import dev.treadle.internal.doctor.Sample.OnCpu;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.CoarseClock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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
    /** A wait for a P that a server's clients notice. */
    private static final long SERVER_DELAY_NANOS = 100_000_000;

    private static final long LONG_DELAY_NANOS = 1_000_000_000;

    /** What a program without a finding is doing, if it keeps every CPU busy. */
    @Nullable
    String batch;

    private final Evidence evidence;
    private final Vitals vitals;
    private final Findings findings;
    private final int cpus;

    LoadRules(Evidence evidence, Vitals vitals, Findings findings) {
        this.evidence = evidence;
        this.vitals = vitals;
        this.findings = findings;
        this.cpus = vitals.cpus();
    }

    /** Returns the longest wait for a P that the samples show, which includes those that have not ended. */
    static long longestWait(List<Sample> samples, Set<Readiness> counted) {
        record Queued(long id, long turns) {}
        Map<Queued, Integer> firstSeen = new HashMap<>();
        int ticks = 0;
        for (Sample sample : samples) {
            Map<Queued, Integer> still = new HashMap<>();
            for (Observation one : sample.threads()) {
                if (!counted.contains(one.place().readiness())) continue;
                var queued = new Queued(one.id(), one.turns());
                int since = firstSeen.getOrDefault(queued, sample.tick());
                still.put(queued, since);
                ticks = Math.max(ticks, sample.tick() - since - 1);
            }
            firstSeen = still;
        }
        return ticks * CoarseClock.NANOS;
    }

    void apply() {
        boolean churns = churn();
        var hogs = new HogRules(evidence, vitals);
        Map<SchedulerCore, List<Load>> histories = new LinkedHashMap<>();
        for (SchedulerCore scheduler : evidence.samples().getLast().loads().keySet()) {
            List<Load> loads = evidence.samples().stream()
                    .map(sample -> sample.loads().get(scheduler))
                    .filter(Objects::nonNull)
                    .toList();
            if (loads.size() >= Evidence.FEWEST_SAMPLES) histories.put(scheduler, loads);
        }
        Set<SchedulerCore> explained = new HashSet<>();
        histories.forEach((scheduler, loads) -> {
            String name = Text.inert(scheduler.name());
            quota(name, loads.getLast().state());
            heldBack(name, loads);
            suspension(name, loads.getLast().state());
            if (churns
                    || findings.has(Cause.POLLING)
                    || threadLimit(scheduler, loads)
                    || (!hogs.areMany && growth(name, loads))
                    || imbalance(name, loads)) explained.add(scheduler);
        });
        long computing = Statistics.usual(
                series(evidence.samples(), sample -> sample.onCpu().size()));
        boolean fillsCpus =
                computing >= Math.min(cpus, Math.max(evidence.after().maxProcs(), 1))
                        || vitals.ranNanos() >= Statistics.MOSTLY * cpus * vitals.nanos();
        boolean endless = hogs.apply(fillsCpus, findings);
        histories.forEach((scheduler, loads) -> {
            // More Ps would not help where hogs fill every CPU.
            boolean hogged = findings.has(Cause.CPU_HOG)
                    && fillsCpus
                    && loads.getLast().state().maxProcs() >= cpus;
            if (!explained.contains(scheduler) && !hogged) backlog(Text.inert(scheduler.name()), loads);
        });
        if (!fillsCpus) return;
        String sites = Statistics.topSites(evidence.samples().stream().flatMap(sample -> sample.onCpu().stream()));
        if (endless) {
            batch = "Busy: a batch job uses every CPU, and keeps nothing else waiting. It computes at " + sites
                    + ". It never paused, so if it should have finished by now, look there.";
        } else if (WaitRules.serves(evidence.samples())) {
            if (vitals.processNanos() < Statistics.MOSTLY * cpus * vitals.nanos()) return;
            batch = "Busy: it uses every CPU, and keeps up so far. It computes at " + sites + ".";
        } else {
            batch = "Healthy: a batch job uses every CPU. It computes at " + sites + ".";
        }
    }

    private boolean threadLimit(SchedulerCore scheduler, List<Load> loads) {
        int limit = scheduler.options().settings().maxThreads();
        if (Statistics.usual(series(loads, load -> load.state().threads())) < limit
                || Statistics.usual(series(loads, Load::runnable)) == 0
                || Statistics.usual(series(loads, load -> load.state().blocked())) == 0) return false;
        Crowd blocked = Crowd.of(evidence.samples(), one -> one.kind() == WaitKind.SYSCALL && one.isGoroutine());
        findings.problems.add(Problem.of(
                Cause.LIMIT_REACHED,
                blocked == null ? null : blocked.site(),
                "Scheduler %s has the %,d threads that treadle.maxThreads allows, and %,d goroutines wait for one.%s",
                Text.inert(scheduler.name()),
                limit,
                loads.getLast().runnable(),
                waits()));
        return true;
    }

    private boolean churn() {
        long started = evidence.after().goroutinesCreated() - evidence.before().goroutinesCreated();
        long ended =
                started - (evidence.after().goroutines() - evidence.before().goroutines());
        if (ended < CHURN_PER_SECOND * evidence.seconds() || evidence.cpuNanos() > TINY_NANOS * ended) return false;
        findings.problems.add(Problem.of(
                Cause.GOROUTINE_CHURN,
                blameCreator(),
                "%,.0f goroutines start each second, and each gets %s of CPU, its start and end included.",
                started / evidence.seconds(),
                MetricsCollector.time(evidence.cpuNanos() / ended)));
        return true;
    }

    private boolean growth(String name, List<Load> loads) {
        long[] runnable = series(loads, Load::runnable);
        long least = Math.max(LEAST_QUEUE_GROWTH, runnable[0] / 50);
        if (!Statistics.rises(runnable, least) || Statistics.usual(runnable) == 0) return false;
        StackTraceElement creator = blameCreator();
        findings.problems.add(Problem.of(
                Cause.GROWING_QUEUE,
                creator != null && Frames.isApplication(creator) ? creator : busiest(onCpu(loads)),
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
            if (Statistics.usual(own) < LONG_RING || Statistics.usual(excess) < 0) continue;
            findings.problems.add(Problem.of(
                    Cause.OVERLOADED_PROCESSOR,
                    busiest(onCpu(loads).filter(one -> one.processor() == suspect)),
                    "P%d of scheduler %s mostly had %,d or more goroutines queued, and the other Ps %,d each.%s",
                    suspect,
                    name,
                    Statistics.usual(own),
                    Statistics.usual(series(loads, load -> othersShare(load, suspect))),
                    waits()));
            return true;
        }
        return false;
    }

    /** Work that the policy holds back, or a queue that drains, is a burst. It is a finding only if clients wait for it. */
    private void backlog(String name, List<Load> loads) {
        int processors = loads.getLast().state().maxProcs();
        long[] runnable = series(loads, Load::runnable);
        long unheld = Statistics.usual(
                series(loads, load -> load.runnable() - load.state().held()));
        boolean holds = Statistics.usual(series(loads, load -> load.state().held())) > 0;
        if (Statistics.usual(runnable) == 0) return;
        // Time that the kernel withheld counts, since those goroutines would have computed.
        boolean computes =
                2 * (evidence.cpuNanos() + vitals.delayedNanos()) >= Math.min(processors, cpus) * evidence.nanos();
        if (computes && processors < cpus && !holds && unheld >= (long) BACKLOG * processors) {
            findings.problems.add(Problem.of(
                    Cause.TOO_FEW_PROCESSORS,
                    busiest(onCpu(loads)),
                    "Scheduler %s mostly had %,d or more runnable goroutines, with GOMAXPROCS=%d on %d CPUs.%s",
                    name,
                    unheld,
                    processors,
                    cpus,
                    waits()));
            return;
        }
        boolean late = longestWait(evidence.samples(), Set.of(Readiness.QUEUED))
                        >= Math.min(LONG_DELAY_NANOS, evidence.nanos() / 2)
                && !(computes && (holds || Statistics.falls(runnable)));
        boolean clientsWait = WaitRules.serves(evidence.samples())
                && Statistics.usual(runnable) >= (long) BACKLOG * processors
                && delay() >= SERVER_DELAY_NANOS;
        if ((!late && !clientsWait) || vitals.isStarved() || vitals.isThrottled()) return;
        findings.problems.add(Problem.of(
                Cause.SCHEDULING_DELAY,
                busiest(onCpu(loads)),
                "Scheduler %s mostly had %,d or more runnable goroutines, while its Ps %s.%s They ran %s.",
                name,
                Statistics.usual(runnable),
                computes ? "all computed" : "used little CPU",
                waits(),
                Statistics.topSites(onCpu(loads))));
    }

    private long delay() {
        return Math.max(
                evidence.latency(0.99), longestWait(evidence.samples(), Set.of(Readiness.QUEUED, Readiness.DELAYED)));
    }

    private void heldBack(String name, List<Load> loads) {
        long held = Statistics.usual(series(loads, load -> load.state().held()));
        boolean savesMemory =
                Statistics.usual(series(loads, load -> load.state().savesMemory() ? 1 : 0)) > 0;
        if (savesMemory) {
            findings.notes.add(
                    "Long work has much of the heap, so scheduler " + name + " finishes it before it starts more."
                            + (held == 0 ? "" : " It mostly held " + held + " or more goroutines.")
                            + " A larger heap would let other work go first.");
        } else if (held > 0) {
            findings.notes.add(
                    "Scheduler " + name + " mostly held " + held + " or more new goroutines behind long work.");
        }
    }

    private void suspension(String name, SchedulerSnapshot state) {
        boolean missed = state.suspension() == SchedulerStats.Suspension.TURNED_OFF && state.detaches() > 0;
        String cause =
                missed ? "treadle.suspend is false" : state.suspensionFailure().orElse(null);
        if (cause == null) return;
        findings.notes.add("Scheduler " + name + " cannot suspend goroutines: " + Text.inert(cause)
                + ". Those that compute are detached instead, and compete with other work for the CPUs.");
    }

    /** Two Ps are never too many: that is the default under even the smallest quota. */
    private void quota(String name, SchedulerSnapshot state) {
        if (state.maxProcs() <= Math.max(cpus, 2)) return;
        findings.problems.add(Problem.of(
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
        List<EventCounter.Event> starts = evidence.events().starts.list();
        starts.forEach(event -> findings.blamed.add(event.id()));
        return Statistics.commonest(starts.stream(), EventCounter.Event::site);
    }

    private String waits() {
        long nanos = delay();
        return nanos == 0 ? "" : " Some waited " + MetricsCollector.time(nanos) + " or more for a P.";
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

    private static Stream<OnCpu> onCpu(List<Load> loads) {
        return loads.stream().flatMap(load -> load.onCpu().stream());
    }

    private static @Nullable StackTraceElement busiest(Stream<OnCpu> seen) {
        return Statistics.commonest(seen, OnCpu::site);
    }
}
