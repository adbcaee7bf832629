package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.leak.Leaks;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;

/** What the doctor says: its findings, worst first, what it could not check, and a one-line summary. */
public record Verdict(List<Problem> findings, List<String> notes, String summary) {
    public static final Duration SHORTEST = Duration.ofSeconds(1);
    public static final Duration LONGEST = Duration.ofHours(1);

    /**
     * Watches the JVM.
     *
     * @param collects whether it may run a full collection, to prove leaks
     * @param pause waits, and returns false to have it finish early
     */
    public static Verdict reach(Duration time, boolean collects, Predicate<Duration> pause) {
        if (time.compareTo(SHORTEST) < 0 || time.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException("The doctor watches for 1 to 3,600 seconds, not for " + time);
        }
        var groups = new GroupRule();
        Evidence evidence = Evidence.collect(time, groups.sampling(pause));
        List<Problem> overloaded = groups.findings();
        if (evidence.samples.size() < Evidence.FEWEST_SAMPLES || !pause.test(Duration.ZERO)) {
            throw new CancellationException("The doctor was interrupted");
        }
        List<String> notes = new ArrayList<>();
        Leaks leaks = Leaks.find(Long.MAX_VALUE, collects ? Leaks.Collecting.KEEPING : Leaks.Collecting.NONE);
        if (!collects) {
            notes.add(
                    "A leak that does not grow, or a cycle of channels, shows only in a full collection. Add --gc for one.");
        } else if (leaks.limit() != null) {
            notes.add("No leak could be proved, since " + leaks.limit() + ". See treadle leaks --help.");
        }
        var waits = new WaitRules(evidence, leaks);
        var load = new LoadRules(evidence, waits.blamed);
        List<Problem> findings = new ArrayList<>(waits.findings);
        findings.addAll(ThreadRules.apply(evidence));
        findings.addAll(load.findings);
        findings.addAll(overloaded);
        findings.sort(Comparator.comparing(Problem::cause));
        notes.addAll(waits.notes);
        notes.addAll(load.notes);
        return new Verdict(List.copyOf(findings), List.copyOf(notes), summary(evidence));
    }

    public String text() {
        var text = new StringBuilder(summary).append("\n\n");
        if (findings.isEmpty()) text.append("Healthy: nothing is wrong that the doctor knows of.\n");
        for (int i = 0; i < findings.size(); i++)
            text.append(i == 0 ? "" : "\n").append(findings.get(i).text());
        for (String note : notes) text.append("\nNote: ").append(note).append('\n');
        return text.toString();
    }

    public Json json() {
        return new Json()
                .put("healthy", findings.isEmpty())
                .put("summary", summary)
                .put("findings", findings.stream().map(Problem::json).toList())
                .put("notes", notes);
    }

    private static String summary(Evidence evidence) {
        long latency = evidence.latency(0.99);
        return String.format(
                Locale.ROOT,
                "Watched for %.1f s. Goroutines: %,d. Threads: %,d. Ps: %d. CPUs in use: %.1f.%s",
                evidence.seconds(),
                evidence.after.goroutines(),
                evidence.after.threads(),
                evidence.after.maxProcs(),
                (double) evidence.cpuNanos / evidence.nanos,
                latency == 0 ? "" : " Wait for a P, p99: " + MetricsCollector.time(latency) + ".");
    }
}
