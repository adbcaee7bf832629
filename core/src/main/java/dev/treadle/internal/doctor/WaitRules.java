package dev.treadle.internal.doctor;

import static java.util.stream.Collectors.joining;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.GoroutineGroup;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.leak.Leaks;
import dev.treadle.internal.diag.leak.WaitCycle;
import dev.treadle.internal.doctor.GoroutineSample.Kind;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.sched.WaitReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds out why goroutines wait. The rules run in order, and later ones skip a line that an earlier one has explained.
 */
final class WaitRules {
    /** A few goroutines wait for a lock or a pool in any busy program. */
    private static final int MANY_WAITERS = 4;

    private static final int LEAST_GROWTH = 20;
    private static final Pattern POOL_USER = Pattern.compile("(?i)pool|connection|borrow|query|database");

    final List<Problem> findings = new ArrayList<>();
    final List<String> notes = new ArrayList<>();
    /** The goroutines that a finding names already, and that are not to be reported as CPU hogs too. */
    final Set<Long> blamed = new HashSet<>();

    private final Evidence evidence;
    private final Set<@Nullable StackTraceElement> explained = new HashSet<>();

    WaitRules(Evidence evidence, Leaks leaks) {
        this.evidence = evidence;
        for (WaitCycle cycle : leaks.provedCycles()) deadlock(cycle, "can never go on");
        for (WaitCycle cycle : leaks.suspectedCycles()) {
            // One that waits for a Mutex that it locked itself may be using it as a signal.
            if (cycle.members().size() > 1) deadlock(cycle, "go on only if another unlocks or interrupts");
        }
        leaks.proved().forEach(this::provedLeak);
        byBlocker(Kind.LOCK).forEach(this::convoy);
        WaiterHistory.of(evidence, unexplained(Kind.POOL), one -> Arrays.asList(one.status(), one.call()))
                .forEach(this::pool);
        byBlocker(Kind.SEND).forEach(this::slowConsumer);
        WaiterHistory.of(
                        evidence,
                        unexplained(Kind.PEER).or(unexplained(Kind.SEND)),
                        one -> Arrays.asList(one.status(), one.site()))
                .forEach(this::growingLeak);
    }

    private void deadlock(WaitCycle cycle, String outlook) {
        List<@Nullable StackTraceElement> sites = new ArrayList<>();
        for (WaitCycle.Member member : cycle.members()) sites.add(Frames.site(member.stack()));
        if (explained.containsAll(sites)) return;
        explained.addAll(sites);
        String members = cycle.members().stream()
                .map(one -> one.name() + " [" + one.status() + "] at " + Frames.describe(Frames.site(one.stack())))
                .collect(joining(", and "));
        findings.add(Problem.of(
                Cause.PARTIAL_DEADLOCK, sites.getFirst(), "These wait for each other, and %s: %s.", outlook, members));
    }

    private void provedLeak(GoroutineGroup group) {
        String status = group.first().status();
        if (status.equals(WaitReason.SELECT_NO_CASES.label())) return; // It asked to wait for ever.
        boolean victim = group.first().awaitsLock() && !explained.isEmpty();
        if (explained.add(group.first().site()) && !victim) {
            findings.add(Problem.of(
                    Cause.GOROUTINE_LEAK,
                    group.first().site(),
                    "Proved by the collector: nothing can ever wake %,d in [%s] here, such as goroutine %d.",
                    group.count(),
                    status,
                    group.first().id()));
        }
    }

    private void convoy(WaiterHistory waiters) {
        if (waiters.usualSize() < MANY_WAITERS) return;
        StackTraceElement holder = waiters.commonest(GoroutineSample::holderSite);
        if (holder != null && explained.contains(holder) && !isOwnSite(waiters, holder)) return; // Behind a deadlock.
        report(
                waiters,
                Problem.of(
                        Cause.LOCK_CONVOY,
                        waiters.commonest(GoroutineSample::site),
                        "%,d or more goroutines waited for one lock [%s] most of the time.%s",
                        waiters.usualSize(),
                        waiters.observed.getFirst().status(),
                        holder == null ? "" : " Its holder was mostly at " + Frames.describe(holder) + "."));
    }

    /**
     * A plain semaphore may be a deliberate limit. Report it only if nobody gets through, or its caller is named like a
     * pool's.
     */
    private void pool(WaiterHistory waiters) {
        if (waiters.usualSize() < MANY_WAITERS) return;
        StackTraceElement call = waiters.commonest(GoroutineSample::call);
        StackTraceElement site = waiters.commonest(GoroutineSample::site);
        boolean isPool = call != null && Frames.isProgram(call);
        boolean moves = anyLeft(waiters);
        Problem problem = Problem.of(
                Cause.POOL_EXHAUSTED,
                site,
                "%,d or more goroutines waited in %s most of the time%s.",
                waiters.usualSize(),
                call != null && isPool
                        ? Frames.method(call)
                        : waiters.observed.getFirst().status(),
                moves ? "" : ", and none was seen to get its turn");
        if (isPool
                || !moves
                || (site != null && POOL_USER.matcher(Frames.method(site)).find())) report(waiters, problem);
        else notes.add("A semaphore limits " + Frames.describe(site) + ": " + problem.evidence());
    }

    /** Ignores a single blocked sender on a busy machine or an unbuffered channel: that is ordinary back-pressure. */
    private void slowConsumer(WaiterHistory waiters) {
        GoroutineSample any = waiters.observed.getFirst();
        List<EventCounter.Event> consumers = evidence.events.consumersOf(any.blocker());
        long senders = waiters.usualSize();
        if (consumers.isEmpty()) {
            if (senders < MANY_WAITERS || WaiterHistory.rises(waiters.sizes, LEAST_GROWTH)) return;
        } else if (senders < 2 && !(senders == 1 && any.buffered() && hadIdleProcessor())) {
            return;
        }
        consumers.forEach(event -> blamed.add(event.id()));
        StackTraceElement sender = waiters.commonest(GoroutineSample::site);
        report(
                waiters,
                Problem.of(
                        Cause.SLOW_CONSUMER,
                        consumers.isEmpty() ? sender : Evidence.commonest(consumers.stream(), EventCounter.Event::site),
                        "Most of the time, %,d or more waited in [%s] at %s for %s.",
                        senders,
                        any.status(),
                        Frames.describe(sender),
                        consumers.isEmpty() ? "a consumer, and none received" : "this consumer"));
    }

    private void growingLeak(WaiterHistory waiters) {
        if (!WaiterHistory.rises(waiters.sizes, LEAST_GROWTH) || anyLeft(waiters)) return;
        GoroutineSample any = waiters.observed.getFirst();
        report(
                waiters,
                Problem.of(
                        Cause.GOROUTINE_LEAK,
                        any.site(),
                        "Suspected, not proved: goroutines in [%s] here grew from %,d to %,d, and none was seen to leave.",
                        any.status(),
                        waiters.sizes[0],
                        waiters.sizes[waiters.sizes.length - 1]));
    }

    /** Tells whether a member has left the wait, of those that every sample would include. */
    private boolean anyLeft(WaiterHistory waiters) {
        int stride = waiters.observed.stream()
                .mapToInt(GoroutineSample::weight)
                .reduce(evidence.samples.getLast().stride(), Math::max);
        Map<Long, Integer> lastSince = new HashMap<>();
        for (GoroutineSample one : evidence.samples.getLast().goroutines()) {
            if (one.status().equals(waiters.observed.getFirst().status())) lastSince.put(one.id(), one.since());
        }
        return waiters.observed.stream()
                .filter(one -> GoroutineList.isSampled(one.id(), stride))
                .anyMatch(one -> lastSince.getOrDefault(one.id(), Integer.MAX_VALUE) - 1 > one.since());
    }

    private boolean hadIdleProcessor() {
        return WaiterHistory.usual(evidence.samples.stream()
                        .mapToLong(sample -> sample.loads().values().stream()
                                .mapToLong(load -> load.state().idleProcs())
                                .sum())
                        .toArray())
                > 0;
    }

    private static boolean isOwnSite(WaiterHistory waiters, StackTraceElement site) {
        return waiters.observed.stream().anyMatch(one -> site.equals(one.site()));
    }

    private List<WaiterHistory> byBlocker(Kind kind) {
        return WaiterHistory.of(evidence, unexplained(kind), GoroutineSample::blocker);
    }

    private Predicate<GoroutineSample> unexplained(Kind kind) {
        return goroutine -> goroutine.kind() == kind && !explained.contains(goroutine.site());
    }

    /** Several locks or channels that one line waits for are one finding. */
    private void report(WaiterHistory waiters, Problem finding) {
        if (explained.add(waiters.commonest(GoroutineSample::site))) findings.add(finding);
        waiters.observed.forEach(goroutine -> explained.add(goroutine.site()));
    }
}
