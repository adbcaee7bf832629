package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.Dependency;
import dev.treadle.internal.doctor.Observation.Place;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Relations.Chain;
import dev.treadle.internal.sched.WaitReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Judges the crowds at waits. A crowd that grows, or stands still in the middle of its work, is a finding whether or not its
 * cause is known. The kind of wait and the end of its chain only choose the words.
 */
final class WaitRules {
    /** A lone wait of this age is a symptom, where it is for a lock or a future, in a request, or all that the program does. */
    static final double LONG_SECONDS = 2.5;

    /** The median wait so far of calls that take a second. */
    static final double SLOW_CALL_SECONDS = 0.5;
    /** Each of those who poll wakes this often, so its sleeps are of 25 ms at most. */
    private static final int POLLS_PER_SECOND = 40;
    /** A wake-up costs a few microseconds, so fewer than this in all do no harm. */
    private static final int ALL_POLLS_PER_SECOND = 2000;
    /** More CPU time than this for each wake-up is work. */
    private static final long POLL_NANOS = 50_000;

    private static final int MOST_IDLE_LISTED = 3;

    private final List<Sample> samples;
    private final EventCounter events;
    private final Findings findings;
    private final long cpuNanos;
    /** The number of idle connections in each sample. */
    private final long[] connections;

    private final List<String> idle = new ArrayList<>();

    WaitRules(List<Sample> samples, EventCounter events, long cpuNanos, Findings findings) {
        this.samples = samples;
        this.events = events;
        this.cpuNanos = cpuNanos;
        this.findings = findings;
        Crowd inputs = Crowd.of(samples, one -> one.kind() == WaitKind.INPUT || one.kind() == WaitKind.SOCKET);
        this.connections = inputs == null ? new long[samples.size()] : inputs.sizes;
    }

    /** Tells whether the program serves others, who suffer if it is late. */
    static boolean serves(List<Sample> samples) {
        return samples.stream().flatMap(sample -> sample.onCpu().stream()).anyMatch(Sample.OnCpu::inRequest)
                || samples.getLast().threads().stream()
                        .map(Observation::place)
                        .anyMatch(place -> place.inRequest()
                                || (place.kind() == WaitKind.INPUT
                                        && place.stack().stream().anyMatch(Frames::isProgram)));
    }

    void apply() {
        var pools = new PoolRules(samples, events, findings);
        pools.pools();
        crowds(WaitKind.LOCK, Observation::blocker).forEach(this::convoy);
        crowds(WaitKind.SYSCALL, one -> Optional.ofNullable(one.site())).forEach(this::initializer);
        crowds(WaitKind.SLEEP, one -> Optional.ofNullable(one.site())).forEach(this::polling);
        pools.executors();
        crowds(WaitKind.SEND, Observation::blocker).forEach(this::slowConsumer);
        ThreadRules.apply(samples, events, findings);
        // Those who wait for results come last, since they mostly wait for the others.
        for (WaitKind kind : List.of(
                WaitKind.REMOTE,
                WaitKind.LOCK,
                WaitKind.POOL,
                WaitKind.SEND,
                WaitKind.SYSCALL,
                WaitKind.SLEEP,
                WaitKind.RECEIVE,
                WaitKind.SOCKET,
                WaitKind.INPUT,
                WaitKind.RESULT)) {
            crowds(kind, one -> Arrays.asList(one.site(), one.place().inRequest()))
                    .forEach(this::anyCrowd);
        }
        if (!idle.isEmpty()) findings.notes.add("Taken to be idle: " + String.join("; ", idle) + ".");
    }

    private <K> List<Crowd> crowds(WaitKind kind, Function<Observation, K> key) {
        return Crowd.of(samples, one -> one.kind() == kind && !findings.isExplained(one.site()), key);
    }

    private void convoy(Crowd waiters) {
        // Anyone may unlock a Mutex, so a lone waiter may be using it as a signal.
        boolean stuck = waiters.standing() > 0
                && waiters.ageSeconds() >= LONG_SECONDS
                && !waiters.place().status().equals(WaitReason.MUTEX.label());
        if (waiters.usualSize() < Crowd.MANY && !waiters.grows() && !stuck) return;
        if (isBehindDeadlock(waiters)) return;
        Place place = waiters.place();
        // The outermost of the frames above the program's tells which of the JDK's classes has the lock.
        StackTraceElement entry = place.stack().stream()
                .takeWhile(frame -> !frame.equals(place.site()))
                .reduce((_, outer) -> outer)
                .filter(frame -> !place.status().endsWith("." + frame.getMethodName())
                        && !place.status().startsWith("sync."))
                .orElse(null);
        String what = "for one lock [" + place.status() + "]" + (entry == null ? "" : " in " + Frames.method(entry));
        findings.report(waiters, Problem.of(Cause.LOCK_CONVOY, waiters.site(), "%s", waiters.describe(what)));
    }

    private void initializer(Crowd waiters) {
        Chain chain = waiters.chain();
        if (chain == null || chain.kind() != Dependency.Kind.INITIALIZER || isBehindDeadlock(waiters)) return;
        if (waiters.standing() == 0 && !waiters.grows()) return;
        findings.report(waiters, Problem.of(Cause.LOCK_CONVOY, waiters.site(), "%s", waiters.describe("for a class")));
    }

    /** The same threads wake very often, are never seen anywhere else, and use next to no CPU for each wake-up. */
    private void polling(Crowd sleepers) {
        Map<Long, Observation> atFirst = new HashMap<>();
        Map<Long, Observation> atLast = new HashMap<>();
        Map<Long, Integer> sightings = new HashMap<>();
        sleepers.observed().forEach(one -> {
            atFirst.putIfAbsent(one.id(), one);
            atLast.put(one.id(), one);
            sightings.merge(one.id(), 1, Integer::sum);
        });
        long elsewhere = samples.stream()
                .flatMap(sample -> sample.threads().stream())
                .filter(one ->
                        atFirst.containsKey(one.id()) && one.kind() != WaitKind.SLEEP && one.kind() != WaitKind.NONE)
                .count();
        double rate = atFirst.values().stream()
                        .filter(one -> sightings.getOrDefault(one.id(), 0) > 1)
                        .mapToLong(one -> atLast.getOrDefault(one.id(), one).turns() - one.turns())
                        .average()
                        .orElse(0)
                / sleepers.seconds();
        long size = Math.max(Arrays.stream(sleepers.sizes).sum() / sleepers.sizes.length, 1);
        double all = rate * size;
        // So many that they fill the CPUs each wake less often than they ask to.
        boolean crowdedOut = sleepers.observed()
                        .filter(one -> one.place().readiness() != Observation.Readiness.NOT_QUEUED)
                        .count()
                > sleepers.observed().count() / 2;
        if ((rate < POLLS_PER_SECOND && !crowdedOut) || all < ALL_POLLS_PER_SECOND) return;
        long platformNanos = atFirst.values().stream()
                .mapToLong(one -> atLast.getOrDefault(one.id(), one).cpuNanos() - one.cpuNanos())
                .sum();
        boolean works = platformNanos > 0
                ? platformNanos > POLL_NANOS * all * sleepers.seconds()
                : cpuNanos > POLL_NANOS * events.turns();
        if (works || 10 * elsewhere > sleepers.observed().count()) return;
        sleepers.observed().forEach(one -> findings.blamed.add(one.id()));
        findings.report(
                sleepers,
                Problem.of(
                        Cause.POLLING,
                        sleepers.site(),
                        "About %,d %s wake %,.0f times a second between them, and only sleep again.",
                        size,
                        platformNanos > 0 ? "threads" : "goroutines",
                        all));
    }

    /** Ignores a single blocked sender on a busy machine or an unbuffered channel: that is ordinary back-pressure. */
    private void slowConsumer(Crowd waiters) {
        Place place = waiters.place();
        List<EventCounter.Event> consumers =
                events.wakersOf(waiters.observed().findFirst().orElseThrow().blocker());
        Chain chain = waiters.chain();
        long senders = waiters.usualSize();
        boolean lone = senders == 1 && place.buffered();
        if (consumers.isEmpty()) {
            boolean stuck = lone && chain != null && waiters.standing() > 0 && waiters.ageSeconds() >= LONG_SECONDS;
            if (senders < Crowd.MANY && !waiters.grows() && !stuck) return;
        } else if (senders < 2 && !waiters.grows() && !(lone && hadIdleProcessor() && !awaitPeers(consumers))) {
            return;
        }
        if (isBehindDeadlock(waiters) || (isBatch() && !waiters.grows() && !consumers.isEmpty())) return;
        consumers.forEach(event -> findings.blamed.add(event.id()));
        StackTraceElement at = Statistics.commonest(consumers.stream(), EventCounter.Event::site);
        Place root = chain == null ? null : chain.root();
        String verdict = at != null
                ? ""
                : root != null || waiters.shareThatLeft() > 0 ? "" : " No consumer was found: it may have died.";
        if (at == null) at = root != null ? root.site() : waiters.site();
        String what = "in [" + place.status() + "] at " + Frames.describe(waiters.site());
        findings.report(waiters, Problem.of(Cause.SLOW_CONSUMER, at, "%s%s", waiters.describe(what), verdict));
    }

    /** A stage of a pipeline that mostly waits for other stages is not the slow one. */
    private boolean awaitPeers(List<EventCounter.Event> consumers) {
        Crowd seen = Crowd.of(samples, one -> consumers.stream().anyMatch(consumer -> consumer.id() == one.id()));
        WaitKind kind = seen == null ? null : Statistics.commonest(seen.observed(), Observation::kind);
        return kind == WaitKind.RECEIVE || kind == WaitKind.RESULT || kind == WaitKind.SEND;
    }

    private void anyCrowd(Crowd waiters) {
        Place place = waiters.place();
        boolean idleWait = place.kind().isIdle() && !place.inRequest();
        boolean grows = waiters.grows();
        if (!grows && (idleWait || waiters.size() == 0)) {
            noteIdle(waiters);
            return;
        }
        if (!place.inRequest() && comesWithConnections(waiters)) return;
        Chain chain = waiters.chain();
        Place root = chain == null ? null : chain.root();
        if (isBehindDeadlock(waiters) || (root != null && findings.isExplained(root.site()))) return;
        boolean noneLeft = waiters.shareThatLeft() == 0;
        Cause cause;
        if (place.kind() == WaitKind.REMOTE) {
            boolean slow = waiters.usualSize() >= Crowd.MANY && waiters.ageSeconds() >= SLOW_CALL_SECONDS;
            cause = grows || slow || isStuck(waiters, null) ? Cause.SLOW_DOWNSTREAM : null;
        } else if (grows) {
            boolean forPeer = !place.timed() && place.kind() != WaitKind.SLEEP && place.kind() != WaitKind.SYSCALL;
            cause = forPeer && noneLeft && chain == null ? Cause.GOROUTINE_LEAK : Cause.PILE_UP;
        } else {
            cause = isStuck(waiters, root) ? Cause.STALL : null;
        }
        if (cause == null) {
            if (waiters.standing() > 0 && place.kind() == WaitKind.REMOTE)
                findings.notes.add("At " + Frames.describe(place.site()) + ", " + waiters.describe());
            return;
        }
        String prefix = cause == Cause.GOROUTINE_LEAK ? "Suspected, not proved. " : "";
        findings.report(waiters, Problem.of(cause, waiters.site(), "%s%s", prefix, waiters.describe()));
    }

    private boolean isStuck(Crowd waiters, @Nullable Place root) {
        Place place = waiters.place();
        long standing = waiters.standing();
        if (place.inRequest()) {
            return Math.max(standing, waiters.staying()) >= Crowd.MANY
                    || (standing > 0 && waiters.ageSeconds() >= LONG_SECONDS);
        }
        // A platform thread's blocking call cannot be told from its way of waiting for input.
        if (place.kind() == WaitKind.SYSCALL && waiters.observed().noneMatch(Observation::isGoroutine)) return false;
        Chain chain = waiters.chain();
        boolean supervises =
                chain != null && (chain.kind() == Dependency.Kind.JOIN || chain.kind() == Dependency.Kind.CHILDREN);
        if (root != null
                && (root.kind() == WaitKind.NONE || (supervises && root.kind().isIdle()))) return false;
        if (root == null && place.kind() == WaitKind.RESULT && isBatch()) return false;
        if (standing >= Crowd.MANY) return waiters.shareThatLeft() < 0.5;
        boolean wantsAnswer = place.kind() == WaitKind.REMOTE
                || place.status().contains("Future")
                || place.status().contains("Queue.");
        if (standing == 0 || !wantsAnswer || waiters.ageSeconds() < LONG_SECONDS) return false;
        if (events.turns() == 0 && !serves(samples)) return true;
        // A main method may wait for a future only to keep the program alive.
        boolean inMain =
                place.stack().stream().anyMatch(frame -> frame.getMethodName().equals("main"));
        boolean computes =
                samples.stream().filter(sample -> !sample.onCpu().isEmpty()).count() > samples.size() / 2;
        return place.kind() == WaitKind.RESULT && chain == null && !inMain && !computes;
    }

    /** A connection often has more goroutines than its reader, which come and go with it. */
    private boolean comesWithConnections(Crowd waiters) {
        WaitKind kind = waiters.place().kind();
        if (kind == WaitKind.INPUT) return true;
        if (kind == WaitKind.SOCKET) {
            findings.notes.add("It is not known whether these wait for clients or for a server, at "
                    + Frames.describe(waiters.site()) + ": " + waiters.describe());
            return true;
        }
        if (!kind.isIdle() && kind != WaitKind.RESULT) return false;
        boolean grows = waiters.grows();
        double own = (double) (grows ? Statistics.change(waiters.sizes) : waiters.size());
        long theirs = grows ? Statistics.change(connections) : connections[connections.length - 1];
        return theirs >= Crowd.MANY && own >= 0.4 * theirs && own <= 2.5 * theirs;
    }

    private boolean isBehindDeadlock(Crowd waiters) {
        Chain chain = waiters.chain();
        if (chain == null || !chain.cyclic() || !findings.has(Cause.PARTIAL_DEADLOCK)) return false;
        waiters.observed().forEach(one -> findings.explain(one.site()));
        return true;
    }

    private void noteIdle(Crowd waiters) {
        Place place = waiters.place();
        StackTraceElement site = place.site();
        boolean doubtful = place.kind() != WaitKind.INPUT && site != null && Frames.isProgram(site);
        if (doubtful && waiters.standing() >= Crowd.MANY && idle.size() < MOST_IDLE_LISTED)
            idle.add(String.format(Locale.ROOT, "%,d %s", waiters.size(), place.describe()));
    }

    private boolean isBatch() {
        return Statistics.usual(Statistics.series(
                                samples, sample -> sample.onCpu().size()))
                        > 0
                && !hadIdleProcessor();
    }

    private boolean hadIdleProcessor() {
        return Statistics.usual(Statistics.series(
                        samples,
                        sample -> sample.loads().values().stream()
                                .mapToLong(load -> load.state().idleProcs())
                                .sum()))
                > 0;
    }
}
