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

/** Finds out why goroutines wait. The rules run in order, and a place that one has explained is left to no other. */
final class WaitRules {
    /** A few goroutines wait for a lock or a pool in any busy program. */
    private static final int CROWD = 4;

    private static final int LEAST_GROWTH = 20;
    private static final Pattern POOL_USER = Pattern.compile("(?i)pool|connection|borrow|query|database");

    final List<Problem> findings = new ArrayList<>();
    final List<String> notes = new ArrayList<>();
    /** The goroutines that are at fault already, and so are no hogs besides. */
    final Set<Long> blamed = new HashSet<>();

    private final Evidence watch;
    private final Set<@Nullable StackTraceElement> explained = new HashSet<>();

    WaitRules(Evidence watch, Leaks leaks) {
        this.watch = watch;
        for (WaitCycle cycle : leaks.provedCycles()) deadlock(cycle, "can never go on");
        for (WaitCycle cycle : leaks.suspectedCycles()) {
            // One that waits for a Mutex that it locked itself may be using it as a signal.
            if (cycle.members().size() > 1) deadlock(cycle, "go on only if another unlocks or interrupts");
        }
        leaks.proved().forEach(this::provedLeak);
        byBlocker(Kind.LOCK).forEach(this::convoy);
        WaiterHistory.of(watch, unexplained(Kind.POOL), one -> Arrays.asList(one.status(), one.call()))
                .forEach(this::pool);
        byBlocker(Kind.SEND).forEach(this::slowConsumer);
        WaiterHistory.of(
                        watch,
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

    private void convoy(WaiterHistory crowd) {
        if (crowd.usualSize() < CROWD) return;
        StackTraceElement holder = crowd.commonest(GoroutineSample::holderSite);
        if (holder != null && explained.contains(holder) && !isOwnSite(crowd, holder)) return; // Behind a deadlock.
        report(
                crowd,
                Problem.of(
                        Cause.LOCK_CONVOY,
                        crowd.commonest(GoroutineSample::site),
                        "%,d or more goroutines waited for one lock [%s] most of the time.%s",
                        crowd.usualSize(),
                        crowd.sightings.getFirst().status(),
                        holder == null ? "" : " Its holder was mostly at " + Frames.describe(holder) + "."));
    }

    /** A bare semaphore is as likely to be a limit that does its job, unless its queue stands still or its user's name tells. */
    private void pool(WaiterHistory crowd) {
        if (crowd.usualSize() < CROWD) return;
        StackTraceElement call = crowd.commonest(GoroutineSample::call);
        StackTraceElement site = crowd.commonest(GoroutineSample::site);
        boolean isPool = call != null && Frames.isProgram(call);
        boolean moves = anyLeft(crowd);
        Problem problem = Problem.of(
                Cause.POOL_EXHAUSTED,
                site,
                "%,d or more goroutines waited in %s most of the time%s.",
                crowd.usualSize(),
                call != null && isPool
                        ? Frames.method(call)
                        : crowd.sightings.getFirst().status(),
                moves ? "" : ", and none was seen to get its turn");
        if (isPool
                || !moves
                || (site != null && POOL_USER.matcher(Frames.method(site)).find())) report(crowd, problem);
        else notes.add("A semaphore limits " + Frames.describe(site) + ": " + problem.evidence());
    }

    /** One sender that a busy machine holds back is back-pressure at work, and so is a generator that waits for demand. */
    private void slowConsumer(WaiterHistory crowd) {
        GoroutineSample any = crowd.sightings.getFirst();
        List<EventCounter.Act> consumers = watch.witness.consumersOf(any.blocker());
        long senders = crowd.usualSize();
        if (consumers.isEmpty()) {
            if (senders < CROWD || WaiterHistory.rises(crowd.sizes, LEAST_GROWTH)) return;
        } else if (senders < 2 && !(senders == 1 && any.buffered() && hadIdleProcessor())) {
            return;
        }
        consumers.forEach(act -> blamed.add(act.id()));
        StackTraceElement sender = crowd.commonest(GoroutineSample::site);
        report(
                crowd,
                Problem.of(
                        Cause.SLOW_CONSUMER,
                        consumers.isEmpty() ? sender : Evidence.commonest(consumers.stream(), EventCounter.Act::site),
                        "Most of the time, %,d or more waited in [%s] at %s for %s.",
                        senders,
                        any.status(),
                        Frames.describe(sender),
                        consumers.isEmpty() ? "a consumer, and none received" : "this consumer"));
    }

    private void growingLeak(WaiterHistory crowd) {
        if (!WaiterHistory.rises(crowd.sizes, LEAST_GROWTH) || anyLeft(crowd)) return;
        GoroutineSample any = crowd.sightings.getFirst();
        report(
                crowd,
                Problem.of(
                        Cause.GOROUTINE_LEAK,
                        any.site(),
                        "Suspected, not proved: goroutines in [%s] here grew from %,d to %,d, and none was seen to leave.",
                        any.status(),
                        crowd.sizes[0],
                        crowd.sizes[crowd.sizes.length - 1]));
    }

    /** Tells whether a member has left the wait, of those that every look would have sampled. */
    private boolean anyLeft(WaiterHistory crowd) {
        int stride = crowd.sightings.stream()
                .mapToInt(GoroutineSample::weight)
                .reduce(watch.looks.getLast().stride(), Math::max);
        Map<Long, Integer> lastSince = new HashMap<>();
        for (GoroutineSample one : watch.looks.getLast().sample()) {
            if (one.status().equals(crowd.sightings.getFirst().status())) lastSince.put(one.id(), one.since());
        }
        return crowd.sightings.stream()
                .filter(one -> GoroutineList.isSampled(one.id(), stride))
                .anyMatch(one -> lastSince.getOrDefault(one.id(), Integer.MAX_VALUE) - 1 > one.since());
    }

    private boolean hadIdleProcessor() {
        return WaiterHistory.usual(watch.looks.stream()
                        .mapToLong(look -> look.loads().values().stream()
                                .mapToLong(load -> load.state().idleProcs())
                                .sum())
                        .toArray())
                > 0;
    }

    private static boolean isOwnSite(WaiterHistory crowd, StackTraceElement site) {
        return crowd.sightings.stream().anyMatch(one -> site.equals(one.site()));
    }

    private List<WaiterHistory> byBlocker(Kind kind) {
        return WaiterHistory.of(watch, unexplained(kind), GoroutineSample::blocker);
    }

    private Predicate<GoroutineSample> unexplained(Kind kind) {
        return sighting -> sighting.kind() == kind && !explained.contains(sighting.site());
    }

    /** Several locks or channels that one line waits for are one finding. */
    private void report(WaiterHistory crowd, Problem finding) {
        if (explained.add(crowd.commonest(GoroutineSample::site))) findings.add(finding);
        crowd.sightings.forEach(sighting -> explained.add(sighting.site()));
    }
}
