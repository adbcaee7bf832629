package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.doctor.Observation.Place;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Relations.Backlog;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** Finds pools and executors that are used up, and what those who have got into them are doing. */
final class PoolRules {
    private static final Pattern POOL_USER = Pattern.compile("(?i)pool|connection|borrow|query|database");

    private final List<Sample> samples;
    private final EventCounter events;
    private final Findings findings;

    PoolRules(List<Sample> samples, EventCounter events, Findings findings) {
        this.samples = samples;
        this.events = events;
        this.findings = findings;
    }

    void pools() {
        Crowd.of(
                        samples,
                        one -> one.kind() == WaitKind.POOL && !findings.isExplained(one.site()),
                        one -> isNamed(one.place())
                                ? Frames.describe(one.place().call())
                                : String.valueOf(one.blocker()))
                .forEach(this::pool);
    }

    /** Reports an executor whose queue grows, or keeps a task for the whole watch, unless it is working off a batch. */
    void executors() {
        List<Relations> graphs =
                samples.stream().map(Sample::relations).filter(Objects::nonNull).toList();
        if (graphs.size() < 2) return;
        for (Backlog last : graphs.getLast().executors()) {
            List<Backlog> history = graphs.stream()
                    .flatMap(graph -> graph.executors().stream())
                    .filter(backlog -> backlog.executor() == last.executor())
                    .toList();
            List<Place> workers =
                    history.stream().flatMap(backlog -> backlog.seen().stream()).toList();
            if (history.size() < graphs.size() || workers.isEmpty()) continue;
            Backlog first = history.getFirst();
            boolean grows = last.queued() - first.queued() >= Math.max(Crowd.LEAST_GROWTH, first.queued() / 50);
            boolean computes = 2
                            * workers.stream()
                                    .filter(place -> place.kind() == WaitKind.NONE)
                                    .count()
                    > workers.size();
            double served = (double) (first.queued() - last.queued()) / last.workers();
            boolean drains = served * WaitRules.SLOW_CALL_SECONDS > Sample.seconds(samples);
            if (!grows && (computes || drains || Collections.disjoint(first.tasks(), last.tasks()))) continue;
            StackTraceElement site = Statistics.commonest(workers.stream(), Place::site);
            if (findings.isExplained(site)) continue;
            workers.forEach(place -> findings.explain(place.site()));
            findings.problems.add(Problem.of(
                    Cause.EXECUTOR_SATURATED,
                    site,
                    "%s busy, and its queue %s. The work is %s.",
                    last.workers() == 1
                            ? "An executor's only worker is"
                            : "All " + last.workers() + " workers of an executor are",
                    grows
                            ? "grew from " + first.queued() + " to " + last.queued() + " tasks"
                            : first.tasks().getFirst().equals(last.tasks().getFirst())
                                    ? "of " + last.queued() + " did not move"
                                    : "of " + last.queued() + " keeps tasks for longer than the watch",
                    Statistics.top(workers.stream(), Place::describe)));
        }
    }

    /** A queue at a plain semaphore may be a deliberate limit. It is a finding if the wait is long, and the CPUs are not why. */
    private void pool(Crowd waiters) {
        Place place = waiters.place();
        boolean lent = waiters.observed().map(Observation::blocker).distinct().anyMatch(events::hasWaker);
        boolean stuck = !lent && (waiters.standing() > 0 || (place.timed() && waiters.staying() > 0));
        boolean crowded = waiters.usualSize() >= Crowd.MANY || waiters.grows();
        if (!crowded && !(stuck && isNamed(place) && waiters.ageSeconds() >= WaitRules.LONG_SECONDS)) return;
        var path = new BorrowPath(waiters);
        Crowd holders = Crowd.of(samples, one -> one.kind() != WaitKind.POOL && path.isPast(one.place(), false));
        if (holders == null && (stuck || !place.timed()))
            holders = Crowd.of(samples, one -> one.kind() != WaitKind.POOL && path.isPast(one.place(), true));
        if (holders != null && stuck && Statistics.usual(holders.sizes) == 0) holders = null; // They were passing by.
        Crowd nested = Crowd.of(samples, one -> one.kind() == WaitKind.POOL && path.borrowsAgain(one.place()));
        StackTraceElement call = place.call();
        String seen = waiters.describe(
                "in " + (call != null && isNamed(place) ? Frames.method(call) : "[" + place.status() + "]"));
        if (holders != null) {
            // A batch job's queue shrinks, or else the job feeds it itself, as a crawler does.
            boolean batch = holders.ageSeconds() < WaitRules.SLOW_CALL_SECONDS
                    && (Statistics.falls(waiters.sizes) || startEachOther(place));
            boolean slow =
                    waiters.ageSeconds() >= 1 && !batch && holders.place().kind() != WaitKind.NONE;
            boolean named = isNamed(place)
                    || POOL_USER.matcher(Frames.describe(place.site())).find();
            var problem = Problem.of(
                    Cause.POOL_EXHAUSTED,
                    holders.site(),
                    "%s The holders, about %,d, are %s.",
                    seen,
                    Math.max(holders.usualSize(), 1),
                    Statistics.top(holders.observed(), one -> one.place().describe()));
            if (named || slow || stuck || (waiters.grows() && !batch)) {
                report(waiters, holders, problem);
            } else {
                findings.notes.add("A semaphore limits " + Frames.describe(place.site()) + ". " + seen);
                findings.explain(place.site());
            }
        } else if (nested != null && (stuck || waiters.ageSeconds() >= 1)) {
            report(
                    waiters,
                    nested,
                    Problem.of(
                            Cause.NESTED_BORROWING,
                            nested.site(),
                            "%s Of those, %,d have borrowed already and want a second. Nobody else holds one.",
                            seen,
                            Math.max(nested.size(), 1)));
        } else if (stuck) {
            findings.report(
                    waiters,
                    Problem.of(
                            Cause.POOL_LEAK,
                            waiters.site(),
                            "%s Nothing was returned, and no thread is using what was borrowed: it has leaked, unless the waiters"
                                    + " themselves hold it.",
                            seen));
        } else if (isNamed(place) || waiters.grows() || waiters.ageSeconds() >= 1) {
            findings.report(
                    waiters, Problem.of(Cause.POOL_EXHAUSTED, waiters.site(), "%s The holders were not found.", seen));
        }
    }

    private void report(Crowd waiters, Crowd holders, Problem problem) {
        findings.report(waiters, problem);
        holders.observed().filter(one -> one.kind() != WaitKind.LOCK).forEach(one -> findings.explain(one.site()));
    }

    private boolean startEachOther(Place waiter) {
        String creator = Statistics.commonest(events.starts.list().stream(), EventCounter.Event::entry);
        return !waiter.inRequest() && Place.entryOf(waiter.stack()).equals(creator);
    }

    private static boolean isNamed(Place place) {
        StackTraceElement call = place.call();
        return call != null && Frames.isProgram(call);
    }
}
