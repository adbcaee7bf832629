package dev.treadle.cli.trace;

import static dev.treadle.cli.trace.Units.count;
import static dev.treadle.cli.trace.Units.time;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.sched.Inspector.Delay;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** An {@link Analysis} as text. */
final class Summary {
    private static final int MOST_ROWS = 30;
    private static final int BAR = 40;
    private static final List<String> BUCKETS =
            List.of("< 1 us", "< 10 us", "< 100 us", "< 1 ms", "< 10 ms", "< 100 ms", "< 1 s", ">= 1 s");

    private final Replay replay;
    private final Analysis analysis;
    private final List<String> lines = new ArrayList<>();

    Summary(Replay replay, Analysis analysis) {
        this.replay = replay;
        this.analysis = analysis;
    }

    /** Returns lines in which no name can act on a terminal. */
    List<String> lines() {
        overview();
        heading("Time of all goroutines");
        split(analysis.all.times, "  ");
        if (replay.waits.hasLines()) waitLines();
        accounts("Groups", "group", "latency", analysis.groups.values());
        if (!analysis.schedulingGroups.isEmpty())
            accounts("Scheduling groups", "scheduling group", "stay", analysis.schedulingGroups.values());
        accounts("Busiest goroutines", "goroutine", "latency", analysis.busiest.heaviestFirst());
        latency();
        if (!analysis.regions.isEmpty()) regions();
        return lines.stream().map(Text::inert).toList();
    }

    private void overview() {
        String start = replay.from() == 0 ? "" : " from " + Units.instant(replay.from());
        lines.add("Process " + replay.recording.pid + ", recorded at " + replay.recording.start + ": "
                + time(replay.to() - replay.from()) + start + ", " + count(replay.events) + " events");
        lines.add("Goroutines: " + count(analysis.all.count) + ", of which " + count(analysis.count(Action.CREATE))
                + " started and " + count(analysis.count(Action.END)) + " ended. Ps: "
                + replay.processors().size() + ". Ms: " + count(analysis.count(Action.MACHINE_START)) + ".");
        long suspensions = analysis.suspensions;
        lines.add("Steals: " + count(analysis.thefts) + " (" + count(analysis.count(Action.STEAL))
                + " goroutines). Preemptions: " + count(analysis.preemptions()) + ". Hand-offs: "
                + count(analysis.count(Action.HAND_OFF)) + ". Detaches: " + count(analysis.detaches) + ".");
        if (suspensions + analysis.holds > 0) {
            lines.add("Suspensions: " + count(suspensions) + ". New goroutines held: " + count(analysis.holds) + ".");
        }
        analysis.gaps.forEach((cause, gaps) -> lines.add(cause + ": " + count(gaps.samples) + ", " + time(gaps.total)
                + " in all, at most " + time(gaps.longest) + "."));
        lines.addAll(replay.verdict());
    }

    private void split(Times times, String indent) {
        var rows = new ArrayList<List<String>>();
        for (State state : List.of(State.RUNNING, State.RUNNABLE, State.SYSCALL, State.DETACHED)) {
            rows.add(List.of(state.name(), time(times.in(state))));
            if (!state.is(State.RUNNABLE)) continue;
            for (Delay delay : delays(times)) rows.add(List.of("  " + delay.label(), time(times.delayed(delay))));
        }
        rows.add(List.of("blocked", time(times.blocked())));
        for (State reason : reasons(times)) rows.add(List.of("  " + reason.name(), time(times.in(reason))));
        for (String line : align(rows)) lines.add(indent + line);
    }

    private void waitLines() {
        List<Waits.Row> all = replay.waits.rows();
        List<Waits.Row> shown = all.subList(0, Math.min(all.size(), MOST_ROWS));
        boolean estimates = shown.stream().anyMatch(Waits.Row::estimated);
        heading("Blocked time by line" + (estimates ? " (~ is estimated from samples)" : ""));
        List<String> aligned = align(shown.stream()
                .map(row -> List.of(
                        row.line().isEmpty() ? "(line not recorded)" : Text.inert(row.line()),
                        (row.estimated() ? "~" : "") + time(row.nanos())))
                .toList());
        for (int i = 0; i < shown.size(); i++)
            lines.add("  " + aligned.get(i) + "  " + shown.get(i).reason().name());
        if (all.size() > shown.size()) lines.add("  and " + count(all.size() - shown.size()) + " more");
    }

    /** Version 1 was written under another policy, in which the stored queue was not one of long work. */
    private List<Delay> delays(Times times) {
        if (replay.recording.version == 1) return List.of();
        return Arrays.stream(Delay.values())
                .filter(delay -> times.delayed(delay) > 0)
                .toList();
    }

    private String delayParts(Times times) {
        return delays(times).stream()
                .map(delay -> delay.label() + " " + time(times.delayed(delay)))
                .collect(Collectors.joining(", "));
    }

    private List<State> reasons(Times times) {
        return replay.world.states.stream()
                .filter(state -> state.isBlocked() && times.in(state) > 0)
                .sorted(Comparator.comparingLong(times::in).reversed())
                .toList();
    }

    private void accounts(String title, String noun, String sample, Collection<Account> accounts) {
        heading(title);
        List<Account> shown = accounts.stream()
                .sorted(Comparator.comparingLong(Account::active).reversed())
                .limit(MOST_ROWS)
                .toList();
        var rows = new ArrayList<List<String>>();
        rows.add(List.of(
                noun,
                "count",
                "running",
                "runnable",
                "syscall",
                "detached",
                "blocked",
                "mean " + sample,
                "max " + sample));
        for (Account account : shown) rows.add(row(account));
        List<String> aligned = align(rows);
        lines.add("  " + aligned.getFirst());
        for (int i = 0; i < shown.size(); i++) {
            lines.add("  " + aligned.get(i + 1));
            Times times = shown.get(i).times;
            if (!delays(times).isEmpty()) lines.add("      runnable as " + delayParts(times));
            if (times.blocked() > 0) lines.add("      blocked in " + parts(times, reasons(times)));
            long partial = shown.get(i).partial;
            if (partial > 0)
                lines.add("      " + count(partial) + " without a recorded beginning or end, left out of the mean");
        }
        if (accounts.size() > shown.size()) lines.add("  and " + count(accounts.size() - shown.size()) + " more");
    }

    private static List<String> row(Account account) {
        Times times = account.times;
        return List.of(
                Text.inert(account.name),
                count(account.count),
                time(times.in(State.RUNNING)),
                time(times.in(State.RUNNABLE)),
                time(times.in(State.SYSCALL)),
                time(times.in(State.DETACHED)),
                time(times.blocked()),
                time(account.mean()),
                time(account.longest));
    }

    private static String parts(Times times, List<State> states) {
        return states.stream()
                .map(state -> state.name() + " " + time(times.in(state)))
                .collect(Collectors.joining(", "));
    }

    private void latency() {
        heading("Scheduling latency: the wait from runnable to running");
        long most = Math.max(Arrays.stream(analysis.latencies).max().orElseThrow(), 1);
        var rows = new ArrayList<List<String>>();
        for (int i = 0; i < Analysis.BUCKETS; i++) rows.add(List.of(BUCKETS.get(i), count(analysis.latencies[i])));
        List<String> aligned = align(rows);
        for (int i = 0; i < Analysis.BUCKETS; i++) {
            String bar = "#".repeat((int) Math.ceilDiv(BAR * analysis.latencies[i], most));
            lines.add(("  " + aligned.get(i) + "  " + bar).stripTrailing());
        }
        heading("Worst waits for a P");
        for (Analysis.Wait wait : analysis.worstWaits.heaviestFirst()) {
            lines.add("  " + time(wait.nanos()) + " from " + Units.instant(wait.start()) + ": "
                    + wait.goroutine().label());
        }
    }

    private void regions() {
        accounts("Regions", "region", "length", analysis.regions.values());
        if (analysis.cutRegions > 0)
            lines.add("  Regions that reach beyond the window, and count in full: " + count(analysis.cutRegions) + ".");
        if (analysis.regionsOfThreads > 0) {
            lines.add("  Regions of threads that are no goroutines, and have a length but no states: "
                    + count(analysis.regionsOfThreads) + ".");
        }
        heading("Slowest regions");
        for (Region region : analysis.slowestRegions.heaviestFirst()) {
            Account account = region.account();
            String owner = region.owner() > 0 ? "G" + region.owner() : "thread " + region.thread();
            List<State> states = replay.world.states.stream()
                    .filter(state -> account.times.in(state) > 0)
                    .sorted(Comparator.comparingLong(account.times::in).reversed())
                    .toList();
            lines.add("  " + (region.isPartial() ? "at least " : "") + time(region.length()) + " from "
                    + Units.instant(region.start()) + ": " + account.name + " in " + owner
                    + (states.isEmpty() ? "" : " (" + parts(account.times, states) + ")"));
            if (!region.note().isEmpty()) lines.add("      " + region.note());
            if (!delays(account.times).isEmpty()) lines.add("      runnable as " + delayParts(account.times));
        }
    }

    private void heading(String title) {
        lines.add("");
        lines.add(title);
    }

    /** The first column is flush left, and the others flush right. */
    private static List<String> align(List<List<String>> rows) {
        int[] widths = new int[rows.getFirst().size()];
        for (List<String> row : rows) {
            for (int i = 0; i < widths.length; i++)
                widths[i] = Math.max(widths[i], row.get(i).length());
        }
        var aligned = new ArrayList<String>();
        for (List<String> row : rows) {
            var line = new StringBuilder(row.getFirst())
                    .repeat(' ', widths[0] - row.getFirst().length());
            for (int i = 1; i < widths.length; i++)
                line.repeat(' ', 2 + widths[i] - row.get(i).length()).append(row.get(i));
            aligned.add(line.toString());
        }
        return aligned;
    }
}
