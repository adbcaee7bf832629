package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.Dependency;
import dev.treadle.internal.diag.dump.GoroutineGroup;
import dev.treadle.internal.diag.leak.Leaks;
import dev.treadle.internal.diag.leak.WaitCycle;
import dev.treadle.internal.diag.leak.WaitCycle.Member;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.sched.WaitReason;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** Finds the waits that never end: cycles in the graph, and what the collector has proved. */
final class DeadlockRules {
    private static final int MOST_NAMED = 4;

    private DeadlockRules() {}

    /** A cycle must be in the last two graphs, and in the first as well if it has a timeout or a guess in it. */
    static void applyToGraphs(List<Sample> samples, Findings findings) {
        List<Relations> graphs =
                samples.stream().map(Sample::relations).filter(Objects::nonNull).toList();
        if (graphs.size() < 2) return;
        for (WaitCycle cycle : graphs.getLast().cycles()) {
            boolean certain = cycle.members().stream().allMatch(Member::certain);
            // One that waits for a Mutex that it locked itself may be using it as a signal.
            boolean signal = cycle.members().size() == 1
                    && cycle.members().getFirst().status().equals(WaitReason.MUTEX.label());
            if (signal
                    || !cycle.isAmong(
                            graphs.get(certain ? graphs.size() - 2 : 0).cycles())) continue;
            boolean timed = cycle.members().stream().anyMatch(Member::timed);
            String outlook = timed ? "It lasts until a timeout." : "Only an interrupt or another thread can end it.";
            report(cycle, cycle.isUnbreakable() ? "It can never end." : outlook, findings);
        }
        if (graphs.getLast().gap() != null) findings.notes.add(graphs.getLast().gap());
    }

    static void applyToProofs(Leaks leaks, Findings findings) {
        for (WaitCycle cycle : leaks.provedCycles()) report(cycle, "It can never end.", findings);
        boolean deadlocked = findings.has(Cause.PARTIAL_DEADLOCK);
        for (GoroutineGroup group : leaks.proved()) {
            String status = group.first().status();
            if (status.equals(WaitReason.SELECT_NO_CASES.label())) continue; // It asked to wait for ever.
            if (findings.isExplained(group.first().site())) continue;
            findings.explain(group.first().site());
            if (deadlocked && group.first().awaitsLock()) continue;
            findings.problems.add(Problem.of(
                    Cause.GOROUTINE_LEAK,
                    group.first().site(),
                    "Proved by the collector: nothing can ever wake %,d in [%s] here, such as goroutine %d.",
                    group.count(),
                    status,
                    group.first().id()));
        }
    }

    private static void report(WaitCycle cycle, String outlook, Findings findings) {
        List<Member> members = cycle.members();
        if (members.stream().allMatch(member -> findings.isExplained(Frames.site(member.stack())))) return;
        members.forEach(member -> findings.explain(Frames.site(member.stack())));
        String text;
        if (members.stream().allMatch(member -> member.kind() == Dependency.Kind.EXECUTOR)) {
            text = (members.size() == 1
                            ? "An executor's only worker waits for a task that is queued behind it"
                            : "All " + members.size()
                                    + " workers of an executor wait for tasks that are queued behind them")
                    + ", at "
                    + Statistics.top(members.stream(), member -> Frames.describe(Frames.site(member.stack())));
        } else {
            text = members.stream()
                            .limit(MOST_NAMED)
                            .map(DeadlockRules::describe)
                            .collect(Collectors.joining("; "))
                    + (members.size() > MOST_NAMED ? "; and " + (members.size() - MOST_NAMED) + " more" : "");
        }
        findings.problems.add(Problem.of(
                Cause.PARTIAL_DEADLOCK,
                Statistics.commonest(members.stream(), member -> Frames.site(member.stack())),
                "%s. %s%s",
                Character.toUpperCase(text.charAt(0)) + text.substring(1),
                outlook,
                cycle.behind() == 0 ? "" : " Waiting behind it: " + cycle.behind() + " more."));
    }

    private static String describe(Member member) {
        return member.name() + " waits in [" + member.status() + "] at " + Frames.describe(Frames.site(member.stack()))
                + (member.awaited() == null ? "" : " for " + member.awaited());
    }
}
