package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.doctor.Observation.Place;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Relations.Backlog;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds limits that are reached, and what those who have got past them are doing.
 *
 * <p>A pool does not record its borrowers. But they came the way that its waiters are on, so a thread counts as a holder if it
 * is in one of the waiters' methods, and further on.
 */
final class PoolRules {
    private static final Pattern POOL_USER = Pattern.compile("(?i)pool|connection|borrow|query|database");
    /** The methods of libraries that borrow for their callers. */
    private static final Pattern LENDER = Pattern.compile("(?i)transaction|jdbc|template|session");

    private static final int CALLERS = 3;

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
                        one -> isNamed(one.place()) ? Frames.describe(one.place().call()) : String.valueOf(one.blocker()))
                .forEach(this::pool);
    }

    /** Reports an executor whose queue grows, or keeps a task for the whole watch, unless it is working off a batch. */
    void executors() {
        List<Relations> graphs = samples.stream().map(Sample::relations).filter(Objects::nonNull).toList();
        if (graphs.size() < 2) return;
        for (Backlog last : graphs.getLast().executors()) {
            List<Backlog> history = graphs.stream()
                    .flatMap(graph -> graph.executors().stream())
                    .filter(backlog -> backlog.executor() == last.executor())
                    .toList();
            List<Place> workers = history.stream().flatMap(backlog -> backlog.seen().stream()).toList();
            if (history.size() < graphs.size() || workers.isEmpty()) continue;
            Backlog first = history.getFirst();
            boolean grows = last.queued() - first.queued() >= Math.max(Crowd.LEAST_GROWTH, first.queued() / 50);
            boolean computes = 2 * workers.stream().filter(place -> place.kind() == WaitKind.NONE).count() > workers.size();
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
                    last.workers() == 1 ? "An executor's only worker is" : "All " + last.workers() + " workers of an executor are",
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
        var path = new Path(waiters);
        Crowd holders = Crowd.of(samples, one -> one.kind() != WaitKind.POOL && path.isPast(one.place(), false));
        if (holders == null && (stuck || !place.timed()))
            holders = Crowd.of(samples, one -> one.kind() != WaitKind.POOL && path.isPast(one.place(), true));
        if (holders != null && stuck && Statistics.usual(holders.sizes) == 0) holders = null; // They were passing by.
        Crowd nested = Crowd.of(samples, one -> one.kind() == WaitKind.POOL && path.borrowsAgain(one.place()));
        StackTraceElement call = place.call();
        String seen = waiters.describe("in " + (call != null && isNamed(place) ? Frames.method(call) : "[" + place.status() + "]"));
        if (holders != null) {
            boolean drains = Statistics.falls(waiters.sizes) && holders.ageSeconds() < WaitRules.SLOW_CALL_SECONDS;
            boolean slow = waiters.ageSeconds() >= 1 && !drains && holders.place().kind() != WaitKind.NONE;
            boolean named = isNamed(place) || POOL_USER.matcher(Frames.describe(place.site())).find();
            var problem = Problem.of(
                    Cause.POOL_EXHAUSTED,
                    holders.site(),
                    "%s The holders, about %,d, are %s.",
                    seen,
                    Math.max(holders.usualSize(), 1),
                    Statistics.top(holders.observed(), one -> one.place().describe()));
            if (named || slow || stuck || waiters.grows()) report(waiters, holders, problem);
            else findings.notes.add("A semaphore limits " + Frames.describe(place.site()) + ". " + seen);
        } else if (nested != null && (stuck || waiters.ageSeconds() >= 1)) {
            String text = "%s Of those, %,d have borrowed already and want a second. Nobody else holds one.";
            report(waiters, nested, Problem.of(Cause.NESTED_BORROWING, nested.site(), text, seen, Math.max(nested.size(), 1)));
        } else if (stuck) {
            String text = "%s Nothing was returned, and no thread is using what was borrowed: it has leaked, unless the waiters"
                    + " themselves hold it.";
            findings.report(waiters, Problem.of(Cause.POOL_LEAK, waiters.site(), text, seen));
        } else if (isNamed(place) || waiters.grows() || waiters.ageSeconds() >= 1) {
            findings.report(waiters, Problem.of(Cause.POOL_EXHAUSTED, waiters.site(), "%s The holders were not found.", seen));
        }
    }

    private void report(Crowd waiters, Crowd holders, Problem problem) {
        findings.report(waiters, problem);
        holders.observed().filter(one -> one.kind() != WaitKind.LOCK).forEach(one -> findings.explain(one.site()));
    }

    private static boolean isNamed(Place place) {
        StackTraceElement call = place.call();
        return call != null && Frames.isProgram(call);
    }

    /** The methods that a pool's waiters are in, each with the first line at which one waits. */
    private static final class Path {
        private final Map<String, Integer> borrowers = new HashMap<>();
        private final Map<String, Integer> callers = new HashMap<>();
        private final Set<String> lenders = new HashSet<>();
        private final Set<String> poolPackages = new HashSet<>();
        private final Map<Place, Boolean> past = new IdentityHashMap<>();

        Path(Crowd waiters) {
            waiters.observed().map(Observation::place).distinct().forEach(this::add);
        }

        /** With {@code byCallers}, it goes by the methods further out, for a borrower that returns what it has borrowed. */
        boolean isPast(Place place, boolean byCallers) {
            if (byCallers) return place.stack().stream().anyMatch(frame -> isLater(frame, callers));
            return past.computeIfAbsent(place, _ -> {
                boolean inProgram = place.stack().stream().anyMatch(Frames::isApplication);
                for (StackTraceElement frame : place.stack()) {
                    if (isLater(frame, borrowers) || lenders.contains(Frames.method(frame))) return true;
                    if (inProgram && poolPackages.contains(packageOf(frame))) return true;
                }
                return false;
            });
        }

        boolean borrowsAgain(Place place) {
            List<String> passed = new ArrayList<>();
            for (StackTraceElement frame : place.stack()) {
                String method = Frames.method(frame);
                boolean borrows = borrowers.containsKey(method) || (lenders.contains(method) && method.contains("Transaction"));
                // Overloads call each other, so only a method that is entered again from elsewhere counts.
                if (borrows && passed.contains(method) && !passed.getLast().equals(method)) return true;
                if (isLater(frame, borrowers)) return true;
                passed.add(method);
            }
            return false;
        }

        private void add(Place place) {
            List<StackTraceElement> stack = place.stack();
            int poolFrame = WaitKind.poolFrame(stack);
            int site = stack.indexOf(place.site());
            for (int i = 0; i < site; i++) {
                StackTraceElement frame = stack.get(i);
                if (!Frames.isProgram(frame) || Frames.isApplication(frame)) continue;
                if (i > poolFrame && LENDER.matcher(Frames.method(frame)).find()) lenders.add(Frames.method(frame));
                // A pool's wrappers of what it lends are in its own package.
                if (i <= poolFrame && frame.getClassName().contains("Pool")) poolPackages.add(packageOf(frame));
            }
            if (site < 0) return;
            borrowers.merge(Frames.method(stack.get(site)), stack.get(site).getLineNumber(), Math::min);
            stack.stream()
                    .skip(site + 1L)
                    .filter(Frames::isApplication)
                    .limit(CALLERS)
                    .forEach(frame -> callers.merge(Frames.method(frame), frame.getLineNumber(), Math::min));
        }

        private static boolean isLater(StackTraceElement frame, Map<String, Integer> lines) {
            return frame.getLineNumber() > lines.getOrDefault(Frames.method(frame), Integer.MAX_VALUE);
        }

        private static String packageOf(StackTraceElement frame) {
            return frame.getClassName().substring(0, frame.getClassName().lastIndexOf('.') + 1);
        }
    }
}
