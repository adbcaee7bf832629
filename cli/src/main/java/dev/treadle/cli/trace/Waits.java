package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Change;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Sums the window's blocked time by line. It follows the whole recording, since a wait's line is recorded as it ends.
 *
 * <p>The length of every wait is known, but in a busy program only some have a line. The time of the others is split
 * among the lines of the same task and reason, in proportion to the time that their samples stand for.
 */
final class Waits {
    /** The page has a table of these, by their indices. */
    final List<Site> sites = new ArrayList<>();

    private final Window window;
    private final Map<Kind, Map<String, Site>> kinds = new HashMap<>();

    /** One stay in a blocked state. */
    static final class Wait {
        final State reason;
        final long start;
        long end = Long.MAX_VALUE;
        String line = "";
        long oneIn = 1;

        /** The index of its site, once it has been counted. */
        int site = -1;

        Wait(State reason, long start) {
            this.reason = reason;
            this.start = start;
        }
    }

    /** Waits that are alike. A goroutine whose task is unknown is in a kind of its own. */
    private record Kind(String task, long goroutine, State reason) {}

    /** The waits of one kind at one line, which is empty for those that were not sampled. */
    static final class Site {
        final int index;
        final String line;
        private final Kind kind;
        private long nanos;

        /** The time of the waits without a line that these samples stand for. */
        private double weight;

        private Site(int index, String line, Kind kind) {
            this.index = index;
            this.line = line;
            this.kind = kind;
        }
    }

    /** The line is empty if it is unknown. */
    record Row(String line, State reason, long nanos, boolean estimated) {
        private Row plus(Row other) {
            return new Row(line, reason, nanos + other.nanos, estimated || other.estimated);
        }
    }

    Waits(Window window) {
        this.window = window;
    }

    void step(Step step) {
        Change change = step.change();
        if (change == null || change.after().is(change.before())) return;
        Goroutine goroutine = change.goroutine();
        if (change.before().isBlocked() && goroutine.wait != null) goroutine.wait.end = step.time();
        if (change.after().isBlocked() || !change.after().isLive()) count(goroutine, step.time());
        if (change.after().isBlocked()) goroutine.wait = new Wait(change.after(), step.time());
    }

    /** A line from a snapshot counts only if its wait has lasted through that. Any other comes from the goroutine's M. */
    void locate(Goroutine goroutine, Event event) {
        Wait wait = goroutine.wait;
        if (wait == null || wait.start > event.time()) return;
        if (!goroutine.state.isBlocked() && !event.thread().equals(goroutine.machine)) return;
        wait.line = event.text();
        wait.oneIn = Math.max(event.other(), 1);
    }

    /** Counts the goroutine's last wait, of which nothing more will be heard. */
    void count(Goroutine goroutine, long now) {
        Wait wait = goroutine.wait;
        goroutine.wait = null;
        if (wait == null) return;
        long nanos = Math.min(Math.min(wait.end, now), window.to()) - Math.max(wait.start, window.from());
        if (nanos < 0) return;
        var kind = new Kind(goroutine.task, goroutine.task.isEmpty() ? goroutine.id : 0, wait.reason);
        Site site = kinds.computeIfAbsent(kind, _ -> new LinkedHashMap<>()).computeIfAbsent(wait.line, line -> {
            sites.add(new Site(sites.size(), line, kind));
            return sites.getLast();
        });
        site.nanos += nanos;
        site.weight += (wait.oneIn - 1.0) * nanos;
        wait.site = site.index;
    }

    boolean hasLines() {
        return sites.stream().anyMatch(site -> !site.line.isEmpty());
    }

    /** Returns the lines that a site's time goes to, with shares that add up to 1. */
    Map<String, Double> shares(Site site) {
        if (!site.line.isEmpty()) return Map.of(site.line, 1.0);
        Iterable<Site> alike = kinds.getOrDefault(site.kind, Map.of()).values();
        var shares = new LinkedHashMap<String, Double>();
        for (Site sampled : alike) if (sampled.weight > 0) shares.put(sampled.line, sampled.weight);
        double sum = shares.values().stream().mapToDouble(Double::doubleValue).sum();
        shares.replaceAll((_, weight) -> weight / sum);
        return shares.isEmpty() ? Map.of("", 1.0) : shares;
    }

    /** Returns the longest first. */
    List<Row> rows() {
        record Key(String line, State reason) {}
        var rows = new LinkedHashMap<Key, Row>();
        for (Site site : sites) {
            State reason = site.kind.reason();
            shares(site)
                    .forEach((line, share) -> rows.merge(
                            new Key(line, reason),
                            new Row(line, reason, Math.round(share * site.nanos), !line.equals(site.line)),
                            Row::plus));
        }
        return rows.values().stream()
                .sorted(Comparator.comparingLong(Row::nanos).reversed())
                .toList();
    }
}
