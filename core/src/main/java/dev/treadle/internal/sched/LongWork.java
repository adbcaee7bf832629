package dev.treadle.internal.sched;
import dev.treadle.internal.trace.Regions;

import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.Stacks.JvmLocks;
import dev.treadle.internal.policy.Policy;
import dev.treadle.internal.policy.ResponsivePolicy;
import dev.treadle.internal.policy.RoundRobinPolicy;
import dev.treadle.internal.sysmon.Suspender;
import dev.treadle.internal.sysmon.Suspension;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.trace.EventTexts;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Joins a scheduler to its {@link Policy}: the goroutines that compute, and the new ones that are held behind them. While
 * there are none, an M reads {@link #isActive} and nothing else.
 *
 * <p>A job waits for a P in one of two ways. If it has yielded, it is a G like any other, which this class owns. If its P
 * was taken, its M still owns it, and is suspended, or runs on detached. It is served by <i>granting</i> a P to that M.
 *
 * <p><b>The race</b> is a detached goroutine that ends its turn just as it is granted a P, or a running one just as its P is
 * taken. So each change of a {@link Lease} to or from {@code LONG} and {@code DETACHED} is made under this lock, with the
 * job's change of queue and the request to the suspender. An M whose claim fails takes the lock too, and learns there whether
 * it has a P. No thread stays suspended while it holds the lock. The lock comes before the global queue's.
 */
final class LongWork extends Padded {
    private final SchedulerCore scheduler;
    private final SpinLock lock = new SpinLock();

    // Guarded by lock.
    private final Policy<LongJob> policy;
    private final IntrusiveQueue held = new IntrusiveQueue();
    private final MonitorOwners monitorOwners = new MonitorOwners();
    private int heldCount;
    private long outOfTurnId;

    // The policy's answers, published as the lock is released. The write of queued is the fence in IdleSet's protocol.
    private volatile boolean active;
    private volatile boolean owed;
    private volatile boolean watchesStarts;
    private volatile boolean releasesHeld;
    private volatile boolean savesMemory;
    private volatile boolean stopsShortWork;
    private volatile boolean holdsEveryProcessor;
    private volatile long firstTicket = Long.MAX_VALUE;
    private volatile long threshold;
    private volatile int publishedHeld;
    private volatile int queued;

    /** Whether a timer is due on a P that runs a job. Set by sysmon, and cleared by the M that sees to it. */
    volatile boolean timersNeglected;

    LongWork(SchedulerCore scheduler) {
        this.scheduler = scheduler;
        this.policy = scheduler.options.responsive() ? new ResponsivePolicy<>() : new RoundRobinPolicy<>();
        this.threshold = policy.thresholdNanos();
    }

    long thresholdNanos() {
        return threshold;
    }

    boolean isActive() {
        return active;
    }

    /** Returns the jobs that wait for a P, and the held goroutines. */
    int queued() {
        return queued;
    }

    int held() {
        return publishedHeld;
    }

    boolean watchesStarts() {
        return watchesStarts;
    }

    boolean releasesHeld() {
        return releasesHeld;
    }

    boolean savesMemory() {
        return savesMemory;
    }

    boolean stopsShortWork() {
        return stopsShortWork;
    }

    /** Tells whether short work can run only if sysmon preempts a job, which the policy would allow. */
    boolean holdsEveryProcessor() {
        return holdsEveryProcessor;
    }

    /** Tells whether a job goes before this P's other work. Under Go's policy, it is as if in the global queue. */
    boolean isOwed(boolean globalQueueIsNext) {
        return owed || (globalQueueIsNext && firstTicket <= scheduler.global.served());
    }

    // Ms and their goroutines.

    /**
     * The caller owns a P. Returns the G that is next, or null. If that is one which is mounted already, its M now has the P,
     * and the caller has none.
     *
     * @param heldFirst whether a held goroutine goes first, if the policy lets one start
     */
    @Nullable
    Routine take(Machine caller, Processor own, boolean heldFirst) {
        enter();
        try {
            LongJob job = heldFirst && policy.releasesHeld() ? null : policy.next();
            stopLender(own, job);
            if (job == null) return startHeld();
            if (!own.queue.isEmpty()) scheduler.processors.spill(own);
            Machine mounted = job.machine;
            if (mounted == null) {
                run(job);
                return job.routine;
            }
            caller.processor = null;
            Regions.passed(own);
            handOver(own, job, mounted);
            return null;
        } finally {
            exit();
        }
    }

    /** If the P goes to other long work, the M that it was taken from must leave its core, and should do so first. */
    private void stopLender(Processor processor, @Nullable LongJob next) {
        Machine lender = processor.lender;
        processor.lender = null;
        if (lender == null || (next != null && lender.equals(next.machine))) return;
        if (Lease.phase(lender.lease.word()) == Lease.DETACHED)
            requestStop(lender, lender.routine, Suspender.ifReady());
    }

    private @Nullable Routine startHeld() {
        boolean newest = policy.startsNewestHeld();
        Routine routine = newest ? held.pollLast() : held.poll();
        if (routine == null) return null;
        heldCount--;
        routine.held = false;
        if (newest) outOfTurnId = routine.id();
        else policy.startHeld();
        return routine;
    }

    /** Takes over a new G that the caller owns, if the policy wants it to wait. */
    boolean hold(Routine routine) {
        enter();
        boolean holds = policy.hold();
        if (holds) {
            Regions.queuedByPolicy(routine, policy.savesMemory() ? EventTexts.HELD_FOR_MEMORY : EventTexts.HELD);
            held.addLast(routine);
            routine.held = true;
            heldCount++;
        }
        exit();
        return holds;
    }

    void noteShortStart() {
        enter();
        policy.noteShortStart();
        exit();
    }

    /** Ends the turn of an M whose claim has failed. Afterwards its P is null unless it really has one. */
    void reclaim(Machine machine, Routine routine) {
        enter();
        if (Lease.phase(machine.lease.word()) != Lease.LONG) machine.processor = null;
        machine.lease.reset();
        release(machine);
        LongJob job = routine.job;
        if (job != null) {
            policy.leave(job);
            job.machine = null;
        }
        exit();
    }

    /** Takes over the G of a job that has yielded because it was asked to. */
    void requeue(LongJob job) {
        Regions.queuedByPolicy(job.routine, EventTexts.SPENT);
        enter();
        job.yields = true;
        policy.await(job);
        exit();
    }

    /** The caller owns the G, or is its goroutine. */
    void end(LongJob job) {
        enter();
        job.routine.job = null;
        policy.end(job);
        exit();
    }

    // Taking a P from a goroutine, and giving it one.

    /** Makes a job of the turn that the caller saw, if that still runs on this P. */
    void begin(Machine machine, Processor processor, long word, long ranNanos, long footprint) {
        Routine routine = machine.routine;
        if (routine == null) return;
        var job = new LongJob(routine);
        enter();
        if (machine.lends(processor, word) && machine.lease.change(word, Lease.LONG)) {
            adopt(job, machine, ranNanos, footprint);
            policy.run(job);
            // Until its M has had this lock, nobody else owns the queue, and the job adds nothing to it.
            if (!processor.queue.isEmpty()) scheduler.processors.spill(processor);
        }
        exit();
    }

    private void adopt(LongJob job, Machine machine, long ranNanos, long footprint) {
        job.machine = machine;
        job.routine.job = job;
        policy.begin(job, ranNanos, job.routine.registryPage == null, footprint);
        if (job.routine.id() == outOfTurnId && job.routine.registryPage == null) policy.putBehindHeld(job);
    }

    /**
     * Takes the P, if there is one, from the turn that the caller saw, which is in a blocking call.
     *
     * @param processor null for a turn that is detached
     */
    boolean block(Machine machine, @Nullable Processor processor, long word) {
        enter();
        boolean blocks =
                (processor == null || machine.lends(processor, word)) && machine.lease.change(word, Lease.BLOCKED);
        if (blocks) {
            if (processor == null) Regions.reclassified(machine, EventTexts.SYSCALL);
            else Regions.retaken(processor, machine, EventTexts.SYSCALL);
            release(machine);
            LongJob job = jobOn(machine);
            if (job != null) policy.leave(job);
        }
        exit();
        return blocks;
    }

    /**
     * Has the turn that the caller saw wait for a P as a job, on its M. The caller then owns the P.
     *
     * @param processor null for a turn that has come back from a blocking call
     * @param footprint what it has allocated, if it is not a job yet
     * @param suspender null to let it run on
     */
    boolean preempt(
            Machine machine, @Nullable Processor processor, long word, long footprint, @Nullable Suspender suspender) {
        Routine routine = machine.routine;
        if (routine == null) return false;
        LongJob fresh = Lease.phase(word) == Lease.LONG ? null : new LongJob(routine);
        if (suspender != null) machine.prepareSuspension();
        enter();
        boolean taken =
                (processor == null || machine.lends(processor, word)) && machine.lease.change(word, Lease.DETACHED);
        if (taken) {
            if (routine.job == null && fresh != null) adopt(fresh, machine, policy.thresholdNanos(), footprint);
            String state = suspender == null ? EventTexts.DETACHED : EventTexts.SUSPENDED;
            if (processor == null) Regions.reclassified(machine, state);
            else Regions.retaken(processor, machine, state);
            if (processor != null) processor.lender = suspender == null ? machine : null;
            awaitGrant(routine.job);
            requestStop(machine, routine, suspender);
        }
        exit();
        return taken;
    }

    private void awaitGrant(@Nullable LongJob job) {
        if (job == null) return;
        job.yields = false;
        job.ticket = scheduler.global.served() + scheduler.global.size();
        policy.await(job);
    }

    /** Asks again for the suspension of a detached turn. */
    void suspend(Machine machine, long word, Suspender suspender) {
        machine.prepareSuspension();
        lock.lock();
        if (machine.lease.word() == word) requestStop(machine, machine.routine, suspender);
        lock.unlock();
    }

    /** Has a trace say whether a detached turn has stopped. */
    void trace(Machine machine, long word, boolean stopped) {
        lock.lock();
        if (machine.lease.word() == word)
            Regions.reclassified(machine, stopped ? EventTexts.SUSPENDED : EventTexts.DETACHED);
        lock.unlock();
    }

    private static void requestStop(Machine machine, @Nullable Routine routine, @Nullable Suspender suspender) {
        Suspension suspension = machine.suspension;
        if (suspension != null && routine != null && suspender != null)
            suspension.requestStop(routine.thread(), suspender);
    }

    private static void release(Machine machine) {
        Suspension suspension = machine.suspension;
        if (suspension != null) suspension.release();
    }

    /**
     * Gives a P that the caller owns to a job that waits on its M, and tells whether it has.
     *
     * @param chosen that M, or null for the job that is next
     */
    boolean grant(Processor processor, @Nullable Machine chosen) {
        enter();
        LongJob job = chosen == null
                ? policy.next()
                : Lease.phase(chosen.lease.word()) == Lease.DETACHED ? jobOn(chosen) : null;
        Machine mounted = job == null ? null : job.machine;
        if (job != null && mounted != null) {
            if (!processor.queue.isEmpty()) scheduler.processors.spill(processor);
            handOver(processor, job, mounted);
        }
        exit();
        return mounted != null;
    }

    private void handOver(Processor processor, LongJob job, Machine mounted) {
        Regions.granted(processor, mounted);
        run(job);
        processor.schedTick++;
        processor.machine = mounted;
        mounted.processor = processor;
        mounted.lease.grant();
        release(mounted);
    }

    private void run(LongJob job) {
        job.locks = JvmLocks.NONE;
        policy.run(job);
    }

    /** Under the lock, for an M whose lease is not {@code HELD}. */
    private static @Nullable LongJob jobOn(Machine machine) {
        Routine routine = machine.routine;
        return routine == null ? null : routine.job;
    }

    // Sysmon.

    void charge(Machine machine, long word, long bytes) {
        lock.lock();
        LongJob job = machine.lease.word() == word ? jobOn(machine) : null;
        if (job != null) policy.charge(job, bytes);
        lock.unlock();
    }

    void sampleHeap(long used, long limit) {
        enter();
        policy.sampleHeap(used, limit);
        exit();
    }

    @Nullable
    LongJob victim(boolean forShortWork) {
        enter();
        LongJob job = forShortWork ? policy.victimForShortWork() : policy.victimForLongWork();
        exit();
        return job;
    }

    long nanosUntilTurnEnds() {
        enter();
        long nanos = policy.nanosUntilTurnEnds();
        exit();
        return nanos;
    }

    /** Tells whether the job that is next needs no M but its own. */
    boolean isNextMounted() {
        enter();
        LongJob job = policy.next();
        exit();
        return job != null && job.machine != null;
    }

    void spare(LongJob job) {
        enter();
        policy.spare(job);
        exit();
    }

    /** Moves a lock's holder ahead, if it waits here. */
    void favour(Routine holder) {
        enter();
        LongJob job = holder.job;
        if (job != null) policy.favour(job);
        exit();
    }

    /** The JVM does not say who owns the monitor that a thread waits for, so each owner of one gets its chance in turn. */
    void favourMonitorOwner() {
        enter();
        if (!policy.hasFavoured()) policy.forEachWaiting(monitorOwners);
        LongJob owner = monitorOwners.leastFavoured;
        monitorOwners.leastFavoured = null;
        if (owner != null) {
            owner.favouredAt = Clock.now();
            policy.favour(owner);
        }
        exit();
    }

    private static final class MonitorOwners implements Consumer<LongJob> {
        @Nullable
        LongJob leastFavoured;

        @Override
        public void accept(LongJob job) {
            boolean earlier = leastFavoured == null || job.favouredAt < leastFavoured.favouredAt;
            if (job.locks != JvmLocks.NONE && earlier) leastFavoured = job;
        }
    }

    List<Routine> listHeld() {
        var copy = new ArrayList<Routine>(publishedHeld);
        lock.lock();
        try {
            for (Routine routine = held.peek(); routine != null; routine = routine.next) copy.add(routine);
            return copy;
        } finally {
            lock.unlock();
        }
    }

    private void enter() {
        lock.lock();
        policy.setSuspensionPending(scheduler.preempted.awaitsSuspension());
        policy.advance(Clock.now(), scheduler.maxProcs());
    }

    /** Writes only what has changed, since every M reads these fields. */
    private void exit() {
        boolean isActive = policy.live() > 0 || heldCount > 0;
        if (active != isActive) active = isActive;
        if (owed != policy.isOwed()) owed = !owed;
        if (watchesStarts != (isActive && policy.watchesStarts())) watchesStarts = !watchesStarts;
        if (releasesHeld != policy.releasesHeld()) releasesHeld = !releasesHeld;
        if (savesMemory != policy.savesMemory()) savesMemory = !savesMemory;
        if (stopsShortWork != policy.stopsShortWork()) {
            stopsShortWork = policy.stopsShortWork();
            Regions.shortWork(scheduler, stopsShortWork);
        }
        boolean holdsAll = policy.running() >= scheduler.maxProcs() && policy.victimForShortWork() != null;
        if (holdsEveryProcessor != holdsAll) holdsEveryProcessor = holdsAll;
        LongJob first = scheduler.options.responsive() ? null : policy.next();
        long ticket = first == null ? Long.MAX_VALUE : first.ticket;
        if (firstTicket != ticket) firstTicket = ticket;
        if (threshold != policy.thresholdNanos()) threshold = policy.thresholdNanos();
        if (publishedHeld != heldCount) publishedHeld = heldCount;
        if (queued != policy.waiting() + heldCount) queued = policy.waiting() + heldCount;
        lock.unlock();
    }
}
