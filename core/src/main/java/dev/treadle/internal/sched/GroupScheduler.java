package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.account.Group;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.policy.GroupedPolicy;
import dev.treadle.internal.policy.PolicyGroup;
import dev.treadle.internal.sched.QueueListener.Place;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Has a scheduler follow the weights of scheduling groups. It does nothing until a group is entered, and then only while
 * groups compete for its Ps. For that time it is <i>dividing</i>: before each turn, an M moves whatever has become runnable to the queue of
 * its group, and asks the {@link GroupedPolicy} which to serve. So wakers queue as they always do, and know of no group.
 */
public final class GroupScheduler {
    /** It goes on dividing for this long after groups last competed, since they are likely to again. */
    private static final long LINGER_NANOS = 50_000_000;

    /** Sysmon's second look at a turn comes after this. */
    private static final long LIGHT_THRESHOLD_NANOS = 300_000;

    /** Bounds each stay under the lock to some 50 µs. */
    private static final int MOST_MOVED = 1024;

    private static final int MOST_SEARCHED = 16 * MOST_MOVED;

    private final LongWork work;
    private final GlobalQueue<Routine> global;
    private final ProcessorSet processors;

    /** Set once, when the first group is entered. */
    private volatile @Nullable Groups groups;

    /** Holders of locks that other groups wait for. They go before all else. */
    @GuardedBy("work.lock")
    private final IntrusiveQueue<Routine> urgent = new IntrusiveQueue<>();

    @GuardedBy("work.lock")
    private int urgentCount;

    /** The holder that was last looked for since the last review. Each of a lock's waiters would look again. */
    @GuardedBy("work.lock")
    private long soughtId;

    /** Written under the lock. It is true whenever there is a job, or a G in a group's queue. */
    private volatile boolean dividing;

    // Sysmon only.
    private long competedAt;
    private int nextToNudge;

    private record Groups(GroupedPolicy<LongJob> policy, AtomicReferenceArray<@Nullable GroupQueue> queues) {}

    GroupScheduler(LongWork work, GlobalQueue<Routine> global, ProcessorSet processors) {
        this.work = work;
        this.global = global;
        this.processors = processors;
    }

    public boolean isOn() {
        return groups != null;
    }

    boolean isDividing() {
        return dividing;
    }

    /** Comes before a goroutine joins the group, since it allocates. */
    void prepare(Group group) {
        Groups known = groups;
        if (known == null) known = turnOn();
        if (known.queues().get(group.index()) != null) return;
        var _ = known.queues()
                .compareAndSet(
                        group.index(),
                        null,
                        new GroupQueue(group, known.policy().sibling()));
    }

    private Groups turnOn() {
        var _ = PolicyGroup.Work.SHORT; // An M must not be the one to load it.
        // This loads classes, and so must not be under a lock that Ms spin for.
        var fresh = new Groups(new GroupedPolicy<>(work.ungrouped), new AtomicReferenceArray<>(Group.MOST_GROUPS));
        work.lock.lock();
        try {
            Groups known = groups;
            if (known != null) return known;
            fresh.policy().start();
            work.policy = fresh.policy();
            dividing = fresh.policy().live() > 0 || fresh.policy().held() > 0;
            groups = fresh;
            return fresh;
        } finally {
            work.lock.unlock();
        }
    }

    private GroupQueue queueOf(@Nullable Routine routine) {
        Group group = routine == null ? null : routine.group();
        Groups known = groups;
        GroupQueue queue =
                group == null || known == null ? null : known.queues().get(group.index());
        return queue == null ? work.ungrouped : queue;
    }

    @GuardedBy("work.lock")
    private GroupedPolicy<LongJob> policy() {
        return Objects.requireNonNull(groups).policy();
    }

    // Ms.

    /** For an M between turns. Returns the short or held G that is next, or null if that is a job, or there is none. */
    @GuardedBy("work.lock")
    @Nullable
    Routine next(Processor own) {
        if (!dividing) return null;
        endTurn(own, true);
        gather(own);
        Routine found = urgent.poll();
        if (found != null) {
            urgentCount--;
            beginTurn(own, found, false);
            return found;
        }
        while (policy().choose() instanceof GroupQueue queue) {
            PolicyGroup.Work kind = queue.nextWork();
            if (kind == PolicyGroup.Work.JOB) return null;
            boolean wasHeld = kind == PolicyGroup.Work.HELD;
            found = Objects.requireNonNull(wasHeld ? queue.startHeld() : queue.runnable.poll());
            if (!wasHeld) policy().noteQueued(queue, -1);
            boolean newcomer = isNewcomer(found, queue);
            if (wasHeld || !newcomer || !queue.policy.watchesStarts() || !queue.hold(found)) {
                beginTurn(own, found, newcomer);
                return found;
            }
        }
        return null;
    }

    /** Takes over a G that the caller has found elsewhere, so that it waits like all else, unless dividing has stopped. */
    boolean offer(Routine routine) {
        work.lock.lock();
        try {
            if (dividing) enqueue(routine);
            return dividing;
        } finally {
            work.lock.unlock();
        }
    }

    /** One that is in no group may be about to enter one, so it starts unless memory is short, and is held there. */
    private boolean isNewcomer(Routine routine, GroupQueue queue) {
        if (routine.neverHeld) return false;
        if (queue.equals(work.ungrouped)) return !routine.isRegistered() && queue.policy.savesMemory();
        return Objects.requireNonNull(routine.account).isNewcomer;
    }

    @GuardedBy("work.lock")
    private void gather(Processor own) {
        RunQueue<Routine> local = own.ownQueue();
        for (int left = MOST_MOVED; left > 0; left--) {
            Routine routine = global.poll();
            if (routine == null) break;
            enqueue(routine);
        }
        for (Routine routine = local.poll(); routine != null; routine = local.poll()) enqueue(routine);
        Routine next = local.pollNext();
        if (next != null) enqueue(next);
    }

    @GuardedBy("work.lock")
    private void enqueue(Routine routine) {
        Observers.OF_QUEUES.queued(routine, Place.GROUP, 0);
        GroupQueue queue = queueOf(routine);
        queue.runnable.addLast(routine);
        policy().noteQueued(queue, 1);
    }

    @GuardedBy("work.lock")
    private void beginTurn(Processor processor, Routine routine, boolean newcomer) {
        GroupQueue queue = queueOf(routine);
        policy().beginShortTurn(queue);
        processor.serves = queue;
        processor.servesNewcomer = newcomer;
    }

    /** Stops charging the P's time to the group whose short work it ran. */
    @GuardedBy("work.lock")
    void endTurn(Processor processor, boolean stayedShort) {
        GroupQueue queue = processor.serves;
        if (queue == null) return;
        policy().endShortTurn(queue);
        if (stayedShort && processor.servesNewcomer) queue.policy.noteShortStart();
        processor.serves = null;
        processor.servesNewcomer = false;
    }

    /** For the owner of a P that may not come back to {@link #next} soon. */
    void leave(Processor processor) {
        if (processor.serves == null) return; // Only a P's owner sets it.
        work.lock.lock();
        try {
            endTurn(processor, true);
        } finally {
            work.lock.unlock();
        }
    }

    /** For a scheduler that has ended, whose groups would otherwise stay as sysmon last saw them. */
    void close() {
        work.lock.lock();
        try {
            if (isOn()) policy().reviewOverload();
        } finally {
            work.lock.unlock();
        }
    }

    /**
     * In a goroutine that has just changed its group. Returns false if it must yield, to wait in that group's queue or
     * because it is a job of the last one.
     */
    boolean tryGoOn(Machine machine, Routine routine, boolean entering) {
        if (!dividing) return true;
        work.lock.lock();
        try {
            Processor own = machine.processor;
            if (!dividing) return true;
            if (own == null || Lease.phase(machine.lease.word()) != Lease.LENT) return false;
            if (entering && policy().mustWait(queueOf(routine))) return false;
            endTurn(own, true);
            beginTurn(own, routine, entering);
            return true;
        } finally {
            work.lock.unlock();
        }
    }

    /** Puts a new job in its goroutine's group. */
    @GuardedBy("work.lock")
    GroupQueue assign(LongJob job) {
        GroupQueue queue = queueOf(job.routine);
        policy().assign(job, queue);
        dividing = true;
        return queue;
    }

    @GuardedBy("work.lock")
    int queued() {
        return dividing ? policy().queuedShort() + urgentCount : 0;
    }

    /** Adds the goroutines that named groups hold to one list, and the runnable ones of all groups to another. */
    @GuardedBy("work.lock")
    void copyTo(List<Routine> held, List<Routine> runnable) {
        urgent.copyTo(runnable);
        work.ungrouped.runnable.copyTo(runnable);
        Groups known = groups;
        for (int i = 0; known != null && i < Group.MOST_GROUPS; i++) {
            GroupQueue queue = known.queues().get(i);
            if (queue == null) continue;
            queue.held.copyTo(held);
            queue.runnable.copyTo(runnable);
        }
    }

    // Sysmon.

    /** Each round, once {@link #isOn}. */
    public void review(long now, boolean groupsCompete) {
        if (groupsCompete) competedAt = now;
        if (!dividing && !groupsCompete) return;
        for (Processor processor : processors.all()) {
            Machine machine = processor.machine();
            if (machine != null && machine.job() != null) machine.accounting.cpuMeter.flush();
        }
        work.lock.lock();
        try {
            soughtId = 0;
            policy().reviewOverload();
            dividing = policy().live() > 0 || policy().held() > 0 || urgentCount > 0 || now - competedAt < LINGER_NANOS;
            if (!dividing) giveBack();
        } finally {
            work.lock.unlock();
        }
    }

    /** Empties the groups' queues into the global one. Sysmon then wakes an M for that, if one is idle. */
    @GuardedBy("work.lock")
    private void giveBack() {
        for (Processor processor : processors.all()) endTurn(processor, true);
        while (policy().choose() instanceof GroupQueue queue) {
            global.push(Objects.requireNonNull(queue.runnable.poll()));
            policy().noteQueued(queue, -1);
        }
        policy().reviewOverload();
    }

    /** Returns for how long the turn on this P computes before it is a job. */
    public long thresholdNanos(Processor processor) {
        GroupQueue queue = processor.serves;
        return queue != null && queue.isLight() ? LIGHT_THRESHOLD_NANOS : work.thresholdNanos();
    }

    /** Keeps a lock's holder in a light group from stalling its waiter, which is null for a platform thread. */
    public void favour(Routine holder, @Nullable Routine waiter) {
        work.lock.lock();
        try {
            GroupQueue queue = queueOf(holder);
            GroupQueue waiting = queueOf(waiter);
            LongJob job = holder.job;
            if (job != null) {
                policy().favourFor(job, waiting);
            } else if (holder.id() != soughtId && (holder.held || !queue.equals(waiting))) {
                soughtId = holder.id();
                if (queue.release(holder, MOST_SEARCHED)) makeUrgent(holder);
                else if (VirtualThreads.isRunnable(VirtualThreads.state(holder.thread()))) hurry(queue, holder);
            }
        } finally {
            work.lock.unlock();
        }
    }

    /**
     * For a goroutine that waits for a monitor. Nothing says which short work holds that, so each time one other group's
     * first in line of those that have run before goes ahead.
     */
    public void nudgeOthers(Routine waiter) {
        work.lock.lock();
        try {
            if (policy().activeAfter(nextToNudge++) instanceof GroupQueue queue && !queue.equals(queueOf(waiter))) {
                Routine first = queue.runnable.peek();
                for (int left = MOST_SEARCHED; first != null && !first.isRegistered(); left--)
                    first = left > 0 ? first.next : null;
                if (first != null) hurry(queue, first);
            }
        } finally {
            work.lock.unlock();
        }
    }

    @GuardedBy("work.lock")
    private void hurry(GroupQueue queue, Routine routine) {
        if (!queue.runnable.remove(routine, MOST_SEARCHED)) return;
        policy().noteQueued(queue, -1);
        makeUrgent(routine);
    }

    @GuardedBy("work.lock")
    private void makeUrgent(Routine routine) {
        urgent.addLast(routine);
        urgentCount++;
    }

    /** Tells whether a lock's holder waits for a P, which a job of any group must give up. */
    public boolean hasUrgent() {
        work.lock.lock();
        try {
            return urgentCount > 0;
        } finally {
            work.lock.unlock();
        }
    }
}
