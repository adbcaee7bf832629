package dev.treadle.internal.policy;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Splits the Ps between groups by weight, and leaves the order inside each to that group's own policy. Work that is in no
 * group is one more group, the root.
 *
 * <p>It is weighted fair queueing. A group's <i>virtual time</i> advances by its CPU time divided by its weight, and a
 * free P serves the group whose next quantum would end first in that time. So a heavy group that wakes goes before a light
 * one, and a light one still has every P that nobody else wants. The <i>floor</i> follows the weighted mean of the groups
 * that want Ps, as in EEVDF. One that does not wait is kept close to it, so that it can neither save up nor run into debt on
 * idle Ps. The least served would not do: a light group is far behind for most of the time, and newcomers would start there.
 *
 * <p>Unlike the other policies it is told of short work too, since a group can flood the Ps with that.
 */
public final class GroupedPolicy<J extends Job<J>> extends Policy<J> {
    /** Short work cannot be preempted, so this bounds what one group's turn delays another's. */
    private static final long THRESHOLD_NANOS = 1_000_000;

    private static final long SHORT_QUANTUM_NANOS = 1_000_000;
    /** Each switch between jobs costs a suspension of some 100 µs. */
    private static final long LONG_QUANTUM_NANOS = 5_000_000;
    /** How far a group may be behind the floor for not having waited, or ahead of it for what it did long ago. */
    private static final long LAG_NANOS = 2 * LONG_QUANTUM_NANOS;

    private static final long MOST_EXPLICABLE_NANOS = 1_000_000_000;
    private static final long MOST_WEIGHT = 10_000;

    private final PolicyGroup<J> root;

    /** The groups that have any work. */
    private @Nullable PolicyGroup<J> active;

    private long floor;
    private long shortWorkStoppedUntil;

    /** A job that waits for a P while another group waits for its lock. */
    private @Nullable J urgent;

    /** Changes nothing until {@link #start}, and so needs no lock. */
    public GroupedPolicy(PolicyGroup<J> root) {
        this.root = root;
    }

    /** Returns the policy for one more group. It changes nothing, and so needs no lock. */
    @Override
    public Policy<J> sibling() {
        Policy<J> policy = root.policy.sibling();
        policy.whole = this;
        return policy;
    }

    /** Takes over from the root's policy, with the jobs that it has. */
    public void start() {
        now = root.policy.now;
        processors = root.policy.processors;
        root.clock = now;
        root.policy.whole = this;
        activate(root);
    }

    // Time.

    @Override
    public void advance(long time, int processorCount) {
        long elapsed = Math.max(time - now, 0);
        now += elapsed;
        passed(elapsed);
        processors = processorCount;
    }

    @Override
    void passed(long nanos) {
        PolicyGroup<J> previous = null;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) {
            int held = group.processors();
            followWeight(group);
            charge(group, nanos * held);
            if (held > 0) run(group, held, nanos);
            if (held > 0 || group.waits() || group.policy.live() > 0 || now < group.sponsorsUntil) {
                previous = group;
                continue;
            }
            group.isActive = false;
            group.reviewOverload(now);
            if (previous == null) active = group.nextActive;
            else previous.nextActive = group.nextActive;
        }
        raiseFloor();
    }

    /**
     * Time on a P is a poor measure: a preempted job runs on for a moment, on the core of whoever has its P. So it counts only
     * a little, for turns that block, and as a bound, for a group that also runs on another scheduler.
     */
    private void charge(PolicyGroup<J> group, long onProcessors) {
        long cpu = group.cpuNanos();
        group.explicableCpu = Math.min(group.explicableCpu + 2 * onProcessors, MOST_EXPLICABLE_NANOS);
        long used = cpu < 0 ? onProcessors : Math.min(cpu - group.chargedCpu, group.explicableCpu);
        group.chargedCpu = cpu;
        if (cpu >= 0) group.explicableCpu -= used;
        if (used > 0 || onProcessors > 0) group.virtualTime += virtual(group, used + onProcessors / 16);
    }

    /** Or a group that is made heavy would first sit out the debt that it ran up while it was light. */
    private void followWeight(PolicyGroup<J> group) {
        int weight = group.weight();
        if (weight != group.chargedWeight) group.virtualTime = floor + lead(group) * group.chargedWeight / weight;
        group.chargedWeight = weight;
    }

    private void run(PolicyGroup<J> group, int held, long nanos) {
        for (J job = group.policy.running.first; job != null; job = job.next) {
            if (job.sponsor != null) job.sponsor.virtualTime += virtual(job.sponsor, nanos);
            if (job.favourLeft <= nanos) job.sponsor = null;
        }
        group.clock += nanos;
        group.policy.processors = held;
        // A group of short work alone has nothing that depends on the time.
        if (group.policy.live() > 0 || group.policy.watchesStarts() || group.policy.savesMemory())
            group.policy.advance(group.clock, held);
    }

    private void raiseFloor() {
        long weightedLeads = 0;
        long weights = 0;
        long most = 0;
        long leastWaiting = Long.MAX_VALUE;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) {
            most = Math.max(most, lead(group));
            boolean waits = group.waits();
            if (waits) leastWaiting = Math.min(leastWaiting, lead(group));
            // One that is deep in debt would lift the floor, and so each newcomer, above all the others.
            if ((!waits && group.processors() == 0) || lead(group) > virtual(group, LAG_NANOS)) continue;
            weightedLeads += lead(group) * group.chargedWeight;
            weights += group.chargedWeight;
        }
        long rise = leastWaiting == Long.MAX_VALUE ? most : weights == 0 ? leastWaiting : weightedLeads / weights;
        if (rise <= 0) return;
        floor += rise;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) {
            if (!group.waits()) group.virtualTime = floor + Math.max(lead(group), -virtual(group, LAG_NANOS));
        }
    }

    private void activate(PolicyGroup<J> group) {
        if (group.isActive) return;
        long lag = virtual(group, LAG_NANOS);
        group.virtualTime = floor + Math.clamp(lead(group), -lag, lag);
        group.chargedWeight = group.weight();
        group.chargedCpu = group.cpuNanos();
        group.isActive = true;
        group.nextActive = active;
        active = group;
    }

    private static long virtual(PolicyGroup<?> group, long nanos) {
        return nanos * MOST_WEIGHT / group.weight();
    }

    private long lead(PolicyGroup<J> group) {
        return group.virtualTime - floor;
    }

    /** Returns when its next quantum would end. */
    private long deadline(PolicyGroup<J> group) {
        return lead(group) + virtual(group, group.queuedShort > 0 ? SHORT_QUANTUM_NANOS : LONG_QUANTUM_NANOS);
    }

    // Short work.

    public void noteQueued(PolicyGroup<J> group, int change) {
        activate(group);
        group.queuedShort += change;
        if (change < 0) group.shortServed -= change;
    }

    public void beginShortTurn(PolicyGroup<J> group) {
        activate(group);
        group.runningShort++;
        group.shortTurns++;
    }

    public void endShortTurn(PolicyGroup<J> group) {
        group.runningShort--;
    }

    public int queuedShort() {
        int count = 0;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) count += group.queuedShort;
        return count;
    }

    /** Tells whether a goroutine that enters this group in the middle of its turn must wait in the group's queue. */
    public boolean mustWait(PolicyGroup<J> group) {
        activate(group);
        if (group.waits() || group.policy.watchesStarts()) return true;
        PolicyGroup<J> first = firstWaiting();
        return first != null && deadline(first) < lead(group);
    }

    /** Returns the group that a free P is to serve, or null if there is none, or if {@link #next} is urgent. */
    public @Nullable PolicyGroup<J> choose() {
        return urgent != null ? null : firstWaiting();
    }

    private @Nullable PolicyGroup<J> firstWaiting() {
        PolicyGroup<J> first = null;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) {
            if (group.waits() && (first == null || goesBefore(group, first))) first = group;
        }
        return first;
    }

    /** Memory decides before weights. */
    private boolean goesBefore(PolicyGroup<J> group, PolicyGroup<J> other) {
        boolean hasJob = group.policy.waiting() > 0;
        if (stopsShortWork() && hasJob != (other.policy.waiting() > 0)) return hasJob;
        return deadline(group) < deadline(other);
    }

    /** Returns each group that has any work, as the number counts up. */
    public @Nullable PolicyGroup<J> activeAfter(int number) {
        int count = 0;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) count++;
        PolicyGroup<J> found = active;
        for (int left = count == 0 ? 0 : Math.floorMod(number, count); found != null && left > 0; left--)
            found = found.nextActive;
        return found;
    }

    public void reviewOverload() {
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) group.reviewOverload(now);
    }

    // Jobs.

    /** Comes before {@link #begin}. */
    public void assign(J job, PolicyGroup<J> group) {
        job.group = group;
        activate(group);
        group.policy.advance(group.clock, group.processors() + 1);
    }

    private PolicyGroup<J> groupOf(J job) {
        return job.group == null ? root : job.group;
    }

    @Override
    public long thresholdNanos() {
        return THRESHOLD_NANOS;
    }

    @Override
    public void begin(J job, long ranNanos, boolean first, long footprint) {
        groupOf(job).policy.begin(job, ranNanos, first, footprint);
    }

    @Override
    public void run(J job) {
        leave(job);
        groupOf(job).policy.run(job);
    }

    @Override
    public void await(J job) {
        if (!job.equals(urgent)) job.sponsor = null;
        PolicyGroup<J> group = groupOf(job);
        job.shortTicket = group.shortServed + group.queuedShort;
        group.policy.await(job);
    }

    @Override
    public void leave(J job) {
        if (job.equals(urgent)) urgent = null;
        groupOf(job).policy.leave(job);
    }

    @Override
    public void end(J job) {
        leave(job);
        groupOf(job).policy.end(job);
    }

    @Override
    public void favour(J job) {
        groupOf(job).policy.favour(job);
    }

    /**
     * That group waits for a lock of this job's. A job of another group may run on the waiter's share, and on no more, or two
     * light groups that share a lock could starve the rest.
     */
    public void favourFor(J job, PolicyGroup<J> waiter) {
        Policy<J> own = groupOf(job).policy;
        own.favour(job);
        if (waiter.equals(groupOf(job)) || job.list == null || own.running.equals(job.list)) return;
        activate(waiter);
        waiter.sponsorsUntil = now + LAG_NANOS;
        PolicyGroup<J> first = firstWaiting();
        if (urgent != null || (first != null && deadline(first) < lead(waiter))) return;
        job.sponsor = waiter;
        urgent = job;
    }

    @Override
    public void spare(J job) {
        groupOf(job).policy.spare(job);
    }

    @Override
    public void charge(J job, long bytes) {
        groupOf(job).policy.charge(job, bytes);
    }

    @Override
    public void putBehindHeld(J job) {
        groupOf(job).policy.putBehindHeld(job);
    }

    @Override
    public void setSuspensionPending(boolean pending) {
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive)
            group.policy.setSuspensionPending(pending);
    }

    @Override
    public void sampleHeap(long used, long limit) {
        root.policy.sampleHeap(used, limit);
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive)
            group.policy.sampleHeap(used, limit);
    }

    @Override
    public @Nullable J next() {
        if (urgent != null) return urgent;
        PolicyGroup<J> first = firstWaiting();
        return first != null && first.nextWork() == PolicyGroup.Work.JOB ? first.policy.next() : null;
    }

    /** Work that has just come may be of any group, and only a P can find out. */
    @Override
    public @Nullable J victimForShortWork() {
        return running() >= processors ? victimAbove(Long.MIN_VALUE, null) : null;
    }

    /** Returns a job that is to give way to short work in a group's queue. */
    @Override
    public @Nullable J victimForGroup() {
        PolicyGroup<J> first = choose();
        if (first == null || first.nextWork() != PolicyGroup.Work.SHORT) return victimInsideGroup(true);
        J other = victimAbove(deadline(first), first);
        return other != null ? other : victimInsideGroup(true);
    }

    @Override
    public @Nullable J victimForLongWork() {
        if (urgent != null) return victimAbove(Long.MIN_VALUE, null);
        PolicyGroup<J> first = firstWaiting();
        J other = first == null ? null : victimAbove(deadline(first), first);
        return other != null ? other : victimInsideGroup(false);
    }

    /** Returns a job of the group that is furthest ahead, if that is beyond this virtual time. */
    private @Nullable J victimAbove(long least, @Nullable PolicyGroup<J> exempt) {
        if (stopsShortWork() && urgent == null) return null;
        J victim = null;
        long most = least;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) {
            J job = group.equals(exempt) || lead(group) <= most ? null : youngestMovable(group.policy);
            if (job == null) continue;
            victim = job;
            most = lead(group);
        }
        return victim;
    }

    private @Nullable J youngestMovable(Policy<J> policy) {
        J found = null;
        for (J job = policy.running.first; job != null; job = job.next) {
            if (job.sponsor == null && policy.isMovable(job) && (found == null || job.order > found.order)) found = job;
        }
        return found;
    }

    private @Nullable J victimInsideGroup(boolean forShortWork) {
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) {
            Policy<J> policy = group.policy;
            if (policy.running() == 0) continue;
            policy.processors = group.processors();
            J job = (forShortWork ? group.queuedShort > 0 : policy.releasesHeld()) ? policy.victimForShortWork() : null;
            if (job == null && !forShortWork) job = policy.victimForLongWork();
            if (job != null) return job;
        }
        return null;
    }

    @Override
    public long nanosUntilTurnEnds() {
        return SHORT_QUANTUM_NANOS;
    }

    @Override
    void stopShortWork(long nanos) {
        shortWorkStoppedUntil = now + nanos;
    }

    @Override
    public boolean stopsShortWork() {
        return now < shortWorkStoppedUntil;
    }

    @Override
    public boolean jobsGrow() {
        return root.policy.jobsGrow();
    }

    @Override
    public boolean savesMemory() {
        boolean any = false;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) any |= group.policy.savesMemory();
        return any;
    }

    /** A job that is favoured only inside a light group may wait for long, and must not keep others from being favoured. */
    @Override
    public boolean hasFavoured() {
        return urgent != null;
    }

    @Override
    public int live() {
        int count = 0;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) count += group.policy.live();
        return count;
    }

    @Override
    public int held() {
        int count = 0;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) count += group.policy.held();
        return count;
    }

    @Override
    public int waiting() {
        int count = 0;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) count += group.policy.waiting();
        return count;
    }

    @Override
    public int running() {
        int count = 0;
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive) count += group.policy.running();
        return count;
    }

    @Override
    public void forEachWaiting(Consumer<J> action) {
        for (PolicyGroup<J> group = active; group != null; group = group.nextActive)
            group.policy.forEachWaiting(action);
    }

    @Override
    void enqueue(J job) {
        groupOf(job).policy.enqueue(job);
    }
}
