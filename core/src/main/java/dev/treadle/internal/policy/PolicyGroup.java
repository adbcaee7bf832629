package dev.treadle.internal.policy;

import org.jspecify.annotations.Nullable;

/**
 * One group's work in one scheduler: its own policy for its jobs, and its account with the {@link GroupedPolicy}. The
 * scheduler's subclass has the queues.
 */
public abstract class PolicyGroup<J extends Job<J>> {
    /** What a P that serves the group is to run. */
    public enum Work {
        SHORT,
        JOB,
        HELD
    }

    /** As in CoDel: a wait is standing if it has stayed above the target for an interval. */
    private static final long TARGET_NANOS = 5_000_000;

    private static final long LEAST_INTERVAL_NANOS = 100_000_000;
    private static final long MOST_INTERVAL_NANOS = 2_000_000_000;
    private static final int LIGHT_WEIGHT = 25;
    private static final int HELD_CHECK_TURNS = 8;

    public final Policy<J> policy;

    int queuedShort;
    long shortServed;
    int runningShort;
    int shortTurns;

    /** Its policy's time, which passes only while the group has a P. A light group's jobs would otherwise seem endless. */
    long clock;

    /** Its use of the CPU, divided by its weight. Only differences mean anything, so it may wrap. */
    long virtualTime;

    /** The CPU time that is in its virtual time, and how much more its time on this scheduler's Ps can explain. */
    long chargedCpu;

    long explicableCpu;

    /** The weight by which its distance from the floor was worked out. */
    int chargedWeight = 1;

    /** It stays active until then, so that it is not forgiven what it pays for the holder of a lock. */
    long sponsorsUntil;

    boolean isActive;

    @Nullable
    PolicyGroup<J> nextActive;

    private boolean waitsAboveTarget;
    private long aboveTargetSince;
    private boolean overloaded;

    protected PolicyGroup(Policy<J> policy) {
        this.policy = policy;
    }

    /** From 1 to 10,000. It may change at any time. */
    protected abstract int weight();

    /** Returns the CPU time that it has used in the whole JVM, or -1 if that is not measured. */
    protected abstract long cpuNanos();

    /** Returns for how long the first in its queue of short work has waited. */
    protected abstract long shortWait(long now);

    protected abstract void overloadChanged(boolean begins);

    /** For a group that {@link GroupedPolicy#choose} has returned. */
    public final Work nextWork() {
        policy.processors = processors() + 1;
        if (policy.releasesHeld() && (queuedShort == 0 || shortTurns % HELD_CHECK_TURNS == 0)) return Work.HELD;
        if (queuedShort > 0 && !policy.isOwedInGroup(shortServed)) return Work.SHORT;
        if (policy.next() != null) return Work.JOB;
        return policy.held() > 0 ? Work.HELD : Work.SHORT;
    }

    /** Tells whether its turns count as jobs almost at once, so that they can be preempted for other groups. */
    public final boolean isLight() {
        return weight() <= LIGHT_WEIGHT;
    }

    final int processors() {
        return policy.running() + runningShort;
    }

    final boolean waits() {
        return queuedShort > 0 || waitsWithLongWork();
    }

    private boolean waitsWithLongWork() {
        return policy.waiting() > 0 || policy.held() > 0;
    }

    /** One job behind another is no overload, so the interval is at least what two of them take. */
    final void reviewOverload(long now) {
        boolean above = waitsWithLongWork() || (queuedShort > 0 && shortWait(now) > TARGET_NANOS);
        if (above && !waitsAboveTarget) aboveTargetSince = now;
        waitsAboveTarget = above;
        long interval = Math.clamp(policy.expectedNanos(), LEAST_INTERVAL_NANOS, MOST_INTERVAL_NANOS);
        boolean standing = above && (overloaded || now - aboveTargetSince >= interval);
        if (standing != overloaded) overloadChanged(standing);
        overloaded = standing;
    }
}
