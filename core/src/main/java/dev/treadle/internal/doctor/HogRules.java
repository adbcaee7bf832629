package dev.treadle.internal.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Sample.OnCpu;
import dev.treadle.internal.doctor.Sample.Work;
import dev.treadle.internal.sched.Inspector.Activity;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds the threads that compute without ever waiting. If there are few, each is on a CPU in most samples. If there are many,
 * they take turns and each is seldom seen, so they are found by their combined CPU time.
 *
 * <p>A batch job does the same. So where they use every CPU, they are a finding only if the program has others to serve, if a crowd stands still meanwhile, or if
 * their code is of a kind that gets stuck: a loop that only reads, or a regular expression.
 */
final class HogRules {
    /** The share of all CPU time that many hogs must use together. The policy gives long work half when Ps are short. */
    private static final double SHARE_OF_MANY = 0.4;
    /** A method is left out if the busiest has used this many times as much: a hog was only passing through it. */
    private static final int MINOR = 10;
    /** A batch job has a few goroutines that report its progress. More waits than this are other work. */
    private static final int OTHER_WAITS_PER_SECOND = 20;

    /** Runnable goroutines for each P. */
    private static final int LONG_QUEUE = 10;

    /** Whether the hogs have to take turns, and have much of the CPU between them. */
    final boolean areMany;

    private final Evidence evidence;
    private final List<Sample> samples;
    /** A tenth of a CPU, or less where the kernel gives threads less than they want. */
    private final long muchNanos;

    private final List<Suspect> suspects = new ArrayList<>();

    /** The samples of a thread that did not wait or end while the doctor watched. */
    private record Suspect(long id, List<OnCpu> seen) {
        boolean isLongWork() {
            return seen.stream().anyMatch(one -> one.longWork() && one.work() != Work.IO);
        }

        long cpuNanos() {
            return seen.stream().mapToLong(OnCpu::cpuNanos).sum();
        }

        /** Empty if its stack was never read. */
        String method() {
            StackTraceElement site = Statistics.commonest(seen.stream(), OnCpu::site);
            return site == null ? "" : Frames.method(site);
        }
    }

    HogRules(Evidence evidence, Vitals vitals) {
        this.muchNanos = (long) (evidence.nanos() * vitals.shareGranted() / 10);
        this.evidence = evidence;
        this.samples = evidence.samples();
        List<OnCpu> all =
                samples.stream().flatMap(sample -> sample.onCpu().stream()).toList();
        all.stream().collect(groupingBy(OnCpu::id, TreeMap::new, toList())).forEach((id, seen) -> {
            boolean paused = id > 0 ? evidence.events().hasPaused(id) : hasWaited(id);
            if (!paused && seen.stream().noneMatch(OnCpu::paused)) suspects.add(new Suspect(id, seen));
        });
        List<Suspect> longWork = suspects.stream().filter(Suspect::isLongWork).toList();
        long together = cpuNanos(longWork);
        areMany = longWork.size() > evidence.after().maxProcs()
                && together >= SHARE_OF_MANY * evidence.cpuNanos()
                && isMuch(together)
                && longWork.stream().anyMatch(suspect -> !evidence.events().isNew(suspect.id()));
    }

    /** Returns whether there are hogs that it has taken for a batch job. */
    boolean apply(boolean fillsCpus, Findings findings) {
        Map<String, List<Suspect>> byMethod = suspects.stream()
                .filter(suspect -> !findings.blamed.contains(suspect.id()))
                .filter(suspect -> (areMany && suspect.isLongWork()) || isHogAlone(suspect))
                .collect(groupingBy(Suspect::method, TreeMap::new, toList()));
        if (byMethod.size() > 1) byMethod.remove("");
        long most =
                byMethod.values().stream().mapToLong(HogRules::cpuNanos).max().orElse(0);
        Crowd waiting = Crowd.of(samples, one -> one.kind() == WaitKind.RESULT || one.kind() == WaitKind.LOCK);
        boolean holdsUp = waiting != null && waiting.standing() >= Crowd.MANY && waiting.shareThatLeft() == 0;
        boolean hasOthers = holdsUp
                || isJammed()
                || WaitRules.serves(samples)
                || evidence.events().waits() >= OTHER_WAITS_PER_SECOND * evidence.seconds();
        boolean batch = false;
        for (List<Suspect> hogs : byMethod.values()) {
            if (MINOR * cpuNanos(hogs) < most && hogs.stream().noneMatch(this::isHogAlone)) continue;
            List<OnCpu> seen = hogs.stream().flatMap(hog -> hog.seen().stream()).toList();
            Work work =
                    mostly(seen, Work.BUSY_WAIT) ? Work.BUSY_WAIT : mostly(seen, Work.REGEX) ? Work.REGEX : Work.OTHER;
            if (fillsCpus && !hasOthers && work == Work.OTHER) batch = true;
            else findings.problems.add(describe(hogs, seen, work));
        }
        return batch;
    }

    /** A batch job with a long queue finishes something now and then. */
    private boolean isJammed() {
        MetricsCollector before = evidence.before();
        MetricsCollector after = evidence.after();
        long ended =
                after.goroutinesCreated() - before.goroutinesCreated() - (after.goroutines() - before.goroutines());
        return ended <= 0 && after.runnable() >= LONG_QUEUE * after.maxProcs();
    }

    private boolean hasWaited(long platformId) {
        List<Observation> seen = samples.stream()
                .skip(1)
                .flatMap(sample -> sample.threads().stream())
                .filter(one -> one.id() == platformId)
                .toList();
        boolean newcomer = samples.getFirst().threads().stream().noneMatch(one -> one.id() == platformId);
        return newcomer
                || seen.stream()
                        .anyMatch(one -> one.kind() != WaitKind.NONE
                                || one.turns() != seen.getFirst().turns());
    }

    private static boolean mostly(List<OnCpu> seen, Work work) {
        long read = seen.stream().filter(one -> one.site() != null).count();
        return read > 0 && 3 * seen.stream().filter(one -> one.work() == work).count() >= 2 * read;
    }

    /** It computed in half of the samples, or in most of them if many goroutines were runnable. */
    private boolean isHogAlone(Suspect suspect) {
        if (evidence.events().isNew(suspect.id())) return false;
        long runnable = Statistics.usual(Statistics.series(
                samples,
                sample -> sample.loads().values().stream()
                        .mapToLong(Sample.Load::runnable)
                        .sum()));
        boolean crowded = runnable >= LoadRules.BACKLOG * evidence.after().maxProcs();
        long computing =
                suspect.seen().stream().filter(one -> one.work() != Work.IO).count();
        // A platform thread that has not waited has computed, also in the samples that had no time to read it.
        double least = suspect.id() < 0 ? 2 : (crowded ? Statistics.MOSTLY : 0.5) * samples.size();
        return computing >= least && isMuch(suspect.cpuNanos());
    }

    private boolean isMuch(long cpuNanos) {
        return cpuNanos >= muchNanos;
    }

    private Problem describe(List<Suspect> hogs, List<OnCpu> seen, Work work) {
        long id = hogs.getFirst().id();
        String noun = id > 0 ? "goroutine" : "platform thread";
        return Problem.of(
                Cause.CPU_HOG,
                Statistics.commonest(seen.stream(), OnCpu::site),
                "%s never waited in %.1f s, and used %d%% of a CPU.%s%s",
                hogs.size() == 1
                        ? (id > 0 ? "Goroutine " : "Platform thread ") + Math.abs(id)
                        : hogs.size() + " or more " + noun + "s, such as " + Math.abs(id) + ",",
                evidence.seconds(),
                Math.min(100 * cpuNanos(hogs) / evidence.nanos(), 100L * hogs.size()),
                switch (work) {
                    case BUSY_WAIT -> " The loop only reads, so it waits for another thread.";
                    case REGEX -> " The time goes to a regular expression, which may be backtracking.";
                    case IO, OTHER -> "";
                },
                id > 0 ? describePreemption(seen) : "");
    }

    private String describePreemption(List<OnCpu> seen) {
        long detached =
                seen.stream().filter(one -> one.activity() == Activity.DETACHED).count();
        if (2 * detached > seen.size()) return " That was mostly without a P, detached and not suspended.";
        long suspended = Statistics.usual(Statistics.series(
                samples,
                sample -> sample.loads().values().stream()
                        .mapToLong(load -> load.state().suspended())
                        .sum()));
        return suspended == 0 ? "" : " The scheduler mostly had " + suspended + " or more suspended.";
    }

    private static long cpuNanos(List<Suspect> suspects) {
        return suspects.stream().mapToLong(Suspect::cpuNanos).sum();
    }
}
