package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.PlainLock;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.policy.Policy;
import dev.treadle.internal.policy.ResponsivePolicy;
import dev.treadle.internal.policy.RoundRobinPolicy;
import dev.treadle.internal.sched.QueueListener.Place;
import dev.treadle.internal.timer.Clock;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Holds a scheduler's {@link Policy}, which orders the <i>jobs</i>, goroutines that compute, and may <i>hold</i> new
 * goroutines unstarted behind them. While there are none of either, an M reads {@link #isActive} and nothing else.
 *
 * <p>The policy is not thread-safe, so it has a lock. Taking that tells the policy the time, and releasing it publishes
 * the policy's answers, which Ms then read without the lock. It comes before the global queue's lock, and no thread stays
 * suspended while it holds either.
 */
public final class LongWork extends Padded {
    public final PlainLock lock = new PolicyLock();

    /** It is replaced once, when the first scheduling group is entered. */
    @GuardedBy("lock")
    public Policy<LongJob> policy;

    /** The work that is in no group. */
    final GroupQueue ungrouped;

    final GroupScheduler groups;

    private final SpinLock spin = new SpinLock();
    private final SchedulerCore scheduler;
    private final boolean responsive;

    // The published answers. The write of queued is the producer's fence in IdleSet's protocol.
    private volatile boolean active;
    private volatile boolean dividing;
    private volatile boolean owed;
    private volatile boolean watchesStarts;
    private volatile boolean releasesHeld;
    private volatile boolean savesMemory;
    private volatile boolean jobsGrow;
    private volatile boolean stopsShortWork;
    private volatile boolean holdsEveryProcessor;
    private volatile long firstTicket = Long.MAX_VALUE;
    private volatile long threshold;
    private volatile int publishedHeld;
    private volatile int queuedByGroup;
    private volatile int queued;

    /** Whether a timer is due on a P that runs a job. */
    private volatile boolean timersNeglected;

    LongWork(SchedulerCore scheduler) {
        this.scheduler = scheduler;
        this.responsive = scheduler.options().responsive();
        this.policy = responsive ? new ResponsivePolicy<>() : new RoundRobinPolicy<>();
        this.ungrouped = new GroupQueue(null, policy);
        this.groups = new GroupScheduler(this, scheduler.global, scheduler.processors);
        this.threshold = policy.thresholdNanos();
    }

    /** Returns for how long a goroutine computes before it is a job. */
    public long thresholdNanos() {
        return threshold;
    }

    public boolean isActive() {
        return active;
    }

    /** Tells whether all work goes through the {@link GroupScheduler}. */
    boolean isDividing() {
        return dividing;
    }

    /** Returns the short work in the queues of scheduling groups. */
    public int queuedByGroup() {
        return queuedByGroup;
    }

    /** Returns the jobs that wait for a P, the held goroutines, and {@link #queuedByGroup}. */
    public int queued() {
        return queued;
    }

    public int held() {
        return publishedHeld;
    }

    boolean watchesStarts() {
        return watchesStarts;
    }

    public boolean releasesHeld() {
        return releasesHeld;
    }

    public boolean savesMemory() {
        return savesMemory;
    }

    public boolean jobsGrow() {
        return jobsGrow;
    }

    public boolean stopsShortWork() {
        return stopsShortWork;
    }

    /** Tells whether short work can run only if a job is preempted, which the policy would allow. */
    public boolean holdsEveryProcessor() {
        return holdsEveryProcessor;
    }

    /** Tells whether a job goes before this P's other work. Under Go's policy, it is as if in the global queue. */
    boolean isOwed(boolean globalQueueIsNext) {
        return owed || (globalQueueIsNext && firstTicket <= scheduler.global.served());
    }

    /** Has the next M that looks for work run the timers of all Ps. */
    public void noteNeglectedTimers() {
        timersNeglected = true;
    }

    boolean takeNeglectedTimers() {
        if (!timersNeglected) return false;
        timersNeglected = false;
        return true;
    }

    /** Takes over a new G that the caller owns, if the policy wants it to wait. */
    boolean hold(Routine routine) {
        lock.lock();
        try {
            return !groups.isOn() && ungrouped.hold(routine);
        } finally {
            lock.unlock();
        }
    }

    void noteShortStart() {
        lock.lock();
        try {
            policy.noteShortStart();
        } finally {
            lock.unlock();
        }
    }

    /** Makes a job of the goroutine on this M. It is neither running nor waiting, until the policy is told which. */
    @GuardedBy("lock")
    @SuppressWarnings("GuardedBy") // The groups' lock is this one, which the checker cannot see.
    void begin(LongJob job, Machine machine, @Nullable Processor processor, long ranNanos, long footprint) {
        job.machine = machine;
        job.routine.job = job;
        GroupQueue queue = groups.isOn() ? groups.assign(job) : ungrouped;
        boolean first = groups.isOn() ? processor != null && processor.servesNewcomer : !job.routine.isRegistered();
        policy.begin(job, ranNanos, first, footprint);
        if (first && queue.startedOutOfTurn(job.routine)) policy.putBehindHeld(job);
    }

    @GuardedBy("lock")
    @SuppressWarnings("GuardedBy") // As above.
    @Nullable
    Routine nextOfGroups(Processor own) {
        return groups.next(own);
    }

    @GuardedBy("lock")
    @SuppressWarnings("GuardedBy") // As above.
    void endShortTurn(Processor processor, boolean stayedShort) {
        groups.endTurn(processor, stayedShort);
    }

    /** Takes over the G of a job that has yielded because it was asked to. */
    void requeue(LongJob job) {
        Observers.OF_QUEUES.queued(job.routine, Place.LONG_WORK, 0);
        lock.lock();
        try {
            job.yields = true;
            policy.await(job);
        } finally {
            lock.unlock();
        }
    }

    /** Visits the goroutines that wait here and are not jobs. Any thread may dump, at any depth of stack, so
     * this runs none of the policy's code under the lock. */
    @SuppressWarnings("GuardedBy") // The spin lock is that lock.
    void forEachQueued(QueueListener<Routine> visitor) {
        var held = new ArrayList<Routine>(publishedHeld);
        var runnable = new ArrayList<Routine>(queuedByGroup);
        spin.lock();
        try {
            ungrouped.held.copyTo(held);
            groups.copyTo(held, runnable);
        } finally {
            spin.unlock();
        }
        for (Routine routine : held) visitor.queued(routine, savesMemory ? Place.HELD_FOR_MEMORY : Place.HELD, 0);
        for (Routine routine : runnable) visitor.queued(routine, Place.GROUP, 0);
    }

    /** Writes only what has changed, since every M reads these fields. */
    @GuardedBy("lock")
    @SuppressWarnings("GuardedBy") // The groups' lock is this one.
    private void publish() {
        int heldCount = policy.held();
        int byGroup = groups.queued();
        boolean isActive = groups.isDividing() || policy.live() > 0 || heldCount > 0;
        if (dividing != groups.isDividing()) dividing = !dividing;
        if (active != isActive) active = isActive;
        if (owed != policy.isOwed()) owed = !owed;
        if (watchesStarts != (isActive && policy.watchesStarts())) watchesStarts = !watchesStarts;
        if (releasesHeld != policy.releasesHeld()) releasesHeld = !releasesHeld;
        if (savesMemory != policy.savesMemory()) savesMemory = !savesMemory;
        if (jobsGrow != policy.jobsGrow()) jobsGrow = !jobsGrow;
        if (stopsShortWork != policy.stopsShortWork()) {
            stopsShortWork = policy.stopsShortWork();
            Observers.shortWorkStopped(scheduler, stopsShortWork);
        }
        boolean holdsAll = policy.running() >= scheduler.maxProcs() && policy.victimForShortWork() != null;
        if (holdsEveryProcessor != holdsAll) holdsEveryProcessor = holdsAll;
        LongJob first = responsive || groups.isOn() ? null : policy.next();
        long ticket = first == null ? Long.MAX_VALUE : first.ticket;
        if (firstTicket != ticket) firstTicket = ticket;
        if (threshold != policy.thresholdNanos()) threshold = policy.thresholdNanos();
        if (publishedHeld != heldCount) publishedHeld = heldCount;
        if (queuedByGroup != byGroup) queuedByGroup = byGroup;
        int all = policy.waiting() + heldCount + byGroup;
        if (queued != all) queued = all;
    }

    @SuppressWarnings("GuardedBy") // This is that lock.
    private final class PolicyLock implements PlainLock {
        @Override
        public void lock() {
            spin.lock();
            policy.setSuspensionPending(scheduler.monitor.awaitsSuspension());
            policy.advance(Clock.now(), scheduler.maxProcs());
        }

        @Override
        public void unlock() {
            publish();
            spin.unlock();
        }
    }
}
