package dev.treadle.internal.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Sample.Load;
import dev.treadle.internal.doctor.Sample.OnCpu;
import dev.treadle.internal.sched.Inspector.Activity;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds one scheduler's goroutines that compute without ever waiting. If there are few, each is on a CPU in most
 * samples. If there are many, they take turns and each is seldom seen, so they are found by their combined CPU time.
 */
final class HogRules {
    /**
     * The share of all CPU time that many hogs must use together. The policy gives long work half when Ps are short.
     */
    private static final double SHARE_OF_MANY = 0.4;
    /** A method is left out if the busiest has used this many times as much: a hog was only passing through it. */
    private static final int MINOR = 10;

    final List<Problem> findings = new ArrayList<>();
    /** Whether the hogs have to take turns, and have much of the CPU between them. */
    final boolean areMany;

    private final Evidence evidence;
    private final List<Load> loads;

    /** The samples of a goroutine that did not start, wait or end while the doctor watched. */
    private record Suspect(long id, List<OnCpu> seen) {
        boolean isLongWork() {
            return seen.stream().anyMatch(one -> one.longWork() && !one.inIo());
        }

        long cpuNanos() {
            return seen.stream().mapToLong(OnCpu::cpuNanos).sum();
        }

        /** Empty if its stack was never read. */
        String method() {
            StackTraceElement site = Evidence.commonest(seen.stream(), OnCpu::site);
            return site == null ? "" : Frames.method(site);
        }
    }

    HogRules(Evidence evidence, List<Load> loads, Set<Long> blamed) {
        this.evidence = evidence;
        this.loads = loads;
        List<Suspect> suspects = new ArrayList<>();
        LoadRules.onCpu(loads)
                .collect(groupingBy(OnCpu::id, TreeMap::new, toList()))
                .forEach((id, seen) -> {
                    boolean paused =
                            evidence.events.hasPaused(id) || seen.stream().anyMatch(OnCpu::paused);
                    if (!paused && !blamed.contains(id)) suspects.add(new Suspect(id, seen));
                });
        List<Suspect> longWork = suspects.stream().filter(Suspect::isLongWork).toList();
        long together = cpuNanos(longWork);
        long all = LoadRules.onCpu(loads).mapToLong(OnCpu::cpuNanos).sum();
        areMany = longWork.size() > loads.getLast().state().maxProcs()
                && together >= SHARE_OF_MANY * all
                && isMuch(together);
        Map<String, List<Suspect>> byMethod = suspects.stream()
                .filter(suspect -> (areMany && suspect.isLongWork()) || isHogAlone(suspect))
                .collect(groupingBy(Suspect::method, TreeMap::new, toList()));
        if (byMethod.size() > 1) byMethod.remove("");
        long most =
                byMethod.values().stream().mapToLong(HogRules::cpuNanos).max().orElse(0);
        for (List<Suspect> hogs : byMethod.values()) {
            if (MINOR * cpuNanos(hogs) >= most || hogs.stream().anyMatch(this::isHogAlone)) report(hogs);
        }
    }

    /** It computed in half of the samples, or in most of them if many goroutines were runnable. */
    private boolean isHogAlone(Suspect suspect) {
        boolean crowded = WaiterHistory.usual(LoadRules.series(loads, Load::runnable))
                >= (long) LoadRules.BACKLOG * loads.getLast().state().maxProcs();
        long computing = suspect.seen().stream().filter(one -> !one.inIo()).count();
        return computing >= (crowded ? WaiterHistory.MOSTLY : 0.5) * loads.size() && isMuch(suspect.cpuNanos());
    }

    /** The kernel may give a busy thread only a small part of a CPU. */
    private boolean isMuch(long cpuNanos) {
        return 10 * cpuNanos >= evidence.nanos;
    }

    private void report(List<Suspect> hogs) {
        List<OnCpu> seen = hogs.stream().flatMap(hog -> hog.seen().stream()).toList();
        long id = hogs.getFirst().id();
        findings.add(Problem.of(
                Cause.CPU_HOG,
                Evidence.commonest(seen.stream(), OnCpu::site),
                "%s never waited in %.1f s, and used %d%% of a CPU.%s",
                hogs.size() == 1 ? "Goroutine " + id : hogs.size() + " or more goroutines, such as " + id + ",",
                evidence.seconds(),
                Math.min(100 * cpuNanos(hogs) / evidence.nanos, 100L * hogs.size()),
                describePreemption(seen)));
    }

    private String describePreemption(List<OnCpu> seen) {
        long detached =
                seen.stream().filter(one -> one.activity() == Activity.DETACHED).count();
        if (2 * detached > seen.size()) return " That was mostly without a P, detached and not suspended.";
        long suspended =
                WaiterHistory.usual(LoadRules.series(loads, load -> load.state().suspended()));
        return suspended == 0 ? "" : " The scheduler mostly had " + suspended + " or more suspended.";
    }

    private static long cpuNanos(List<Suspect> suspects) {
        return suspects.stream().mapToLong(Suspect::cpuNanos).sum();
    }
}
