package dev.treadle.internal.doctor;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.leak.Leaks;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.doctor.Observation.Readiness;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the doctor says.
 *
 * @param findings worst first
 * @param notes what it saw and let pass, and what it could not check
 * @param state what the program is doing, if there is no finding
 */
public record Verdict(List<Problem> findings, List<String> notes, String summary, String state) {
    public static final Duration SHORTEST = Duration.ofSeconds(1);
    public static final Duration LONGEST = Duration.ofHours(1);

    private static final String HEALTHY =
            "Healthy: no crowd grows or stands still, no limit is reached, and nothing waits long for a CPU.";
    private static final Duration POLL = Duration.ofMillis(20);
    /** It waits this much of the watch longer for its samples, and keeps the rest of a second watch for judging them. */
    private static final double GRACE = 0.6;

    /**
     * Watches the JVM, and answers within twice that time, with what it has. A collection takes its own time on top.
     *
     * @param collects whether it may run a full collection, to prove leaks
     * @param pause waits, and returns false to have it finish early
     */
    public static Verdict reach(Duration time, boolean collects, Predicate<Duration> pause) {
        if (time.compareTo(SHORTEST) < 0 || time.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException(
                    "The doctor watches for 1 to 3,600 seconds, not for " + time.toMillis() / 1e3 + " s");
        }
        long watch = time.toNanos();
        long start = Clock.now();
        Vitals.Reading before = Vitals.Reading.now();
        var groups = new GroupRule();
        Examination examination = Examination.start(watch);
        Vitals vitals;
        Evidence evidence;
        try {
            await(Duration.ofNanos(Math.max(start + watch - Clock.now(), 0)), groups.sampling(pause));
            vitals = Vitals.since(before);
            // Where the collector leaves the program next to no time, judging takes all that is left.
            long deadline = start + watch + (vitals.collectorThrashes() ? 0 : (long) (GRACE * watch));
            while (!examination.isDone() && Clock.now() < deadline) await(POLL, pause);
        } finally {
            evidence = examination.stop();
        }
        if (evidence == null || evidence.samples().size() < Evidence.FEWEST_SAMPLES)
            return partial(vitals, evidence, examination);
        return judge(vitals, evidence, groups, collects);
    }

    public String text() {
        var text = new StringBuilder(summary).append("\n\n");
        if (findings.isEmpty()) text.append(state).append('\n');
        for (int i = 0; i < findings.size(); i++)
            text.append(i == 0 ? "" : "\n").append(findings.get(i).text());
        for (String note : notes) text.append("\nNote: ").append(note).append('\n');
        return text.toString();
    }

    public Json json() {
        List<Json> all = new ArrayList<>();
        for (Problem finding : findings) all.add(finding.json());
        return new Json()
                .put("healthy", findings.isEmpty())
                .put("summary", summary)
                .put("state", findings.isEmpty() ? state : null)
                .put("findings", all)
                .put("notes", notes);
    }

    private static void await(Duration time, Predicate<Duration> pause) {
        if (!pause.test(time)) throw new CancellationException("The doctor was interrupted");
    }

    private static Verdict judge(Vitals vitals, Evidence evidence, GroupRule groups, boolean collects) {
        var findings = new Findings();
        vitals.judge(busiest(evidence), findings.problems);
        DeadlockRules.applyToGraphs(evidence.samples(), findings);
        Leaks leaks = collects ? Leaks.find(Long.MAX_VALUE, Leaks.Collecting.KEEPING) : null;
        if (leaks != null) DeadlockRules.applyToProofs(leaks, findings);
        new WaitRules(evidence.samples(), evidence.events(), evidence.cpuNanos(), findings).apply();
        var load = new LoadRules(evidence, vitals, findings);
        if (!vitals.collectorThrashes()) load.apply(); // Otherwise everything waits for a P, whatever it does.
        if (!vitals.collectorThrashes()) findings.problems.addAll(groups.findings());
        if (load.batch != null && findings.problems.stream().anyMatch(one -> one.cause() == Cause.CPU_STARVED))
            findings.notes.add("It computes at " + Statistics.topSites(onCpu(evidence)) + ".");
        if (leaks == null) {
            findings.notes.add("A leak that does not grow may show only in a full collection. Add --gc for one.");
        } else if (leaks.limit() != null) {
            findings.notes.add("No leak could be proved, since " + leaks.limit() + ". See treadle leaks --help.");
        }
        findings.problems.sort(Comparator.comparing(Problem::cause));
        return new Verdict(
                List.copyOf(findings.problems),
                List.copyOf(findings.notes),
                summary(evidence),
                load.batch == null ? HEALTHY : load.batch);
    }

    /** It does as little as it can, since everything is slow now. */
    private static Verdict partial(Vitals vitals, @Nullable Evidence evidence, Examination examination) {
        Throwable failure = examination.failure();
        List<Problem> findings = new ArrayList<>();
        StackTraceElement busiest = examination.firstSeen();
        vitals.judge(busiest, findings);
        if (findings.isEmpty() && vitals.isOverloaded()) {
            String text = "About " + (vitals.ranNanos() + vitals.delayedNanos()) / vitals.nanos()
                    + " threads computed or waited to, on " + vitals.cpus() + " CPUs.";
            findings.add(new Problem(Cause.SCHEDULING_DELAY, busiest, text));
        }
        String missing =
                "The doctor took " + (evidence == null ? 0 : evidence.samples().size()) + " of the "
                        + Evidence.FEWEST_SAMPLES + " samples that it needs"
                        + (failure == null ? " in time" : ", and failed with " + Text.inert(failure.toString()))
                        + ", so it has not checked what goroutines wait for or compute.";
        boolean explained = !findings.isEmpty();
        if (!explained) findings.add(new Problem(Cause.NOT_EXAMINED, busiest, missing));
        long tenths = vitals.nanos() / 100_000_000;
        return new Verdict(
                findings,
                explained ? List.of(missing) : List.of(),
                "Watched for " + tenths / 10 + "." + tenths % 10 + " s.",
                "");
    }

    private static @Nullable StackTraceElement busiest(Evidence evidence) {
        return Statistics.commonest(onCpu(evidence), Sample.OnCpu::site);
    }

    private static Stream<Sample.OnCpu> onCpu(Evidence evidence) {
        return evidence.samples().stream().flatMap(sample -> sample.onCpu().stream());
    }

    private static String summary(Evidence evidence) {
        long latency = evidence.latency(0.99);
        long longest = LoadRules.longestWait(evidence.samples(), Set.of(Readiness.QUEUED, Readiness.DELAYED));
        return String.format(
                Locale.ROOT,
                "Watched for %.1f s. Goroutines: %,d. Threads: %,d. Ps: %d. CPUs in use: %.1f.%s%s",
                evidence.seconds(),
                evidence.after().goroutines(),
                evidence.after().threads(),
                evidence.after().maxProcs(),
                (double) evidence.cpuNanos() / evidence.nanos(),
                latency == 0 ? "" : " Wait for a P, p99: " + MetricsCollector.time(latency) + ".",
                longest <= latency ? "" : " Longest wait for a P: " + MetricsCollector.time(longest) + " or more.");
    }
}
