package dev.treadle.internal.sched;

import dev.treadle.internal.account.Group;
import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.TimerBatch;
import dev.treadle.internal.timer.TimerHeap;
import org.jspecify.annotations.Nullable;

/**
 * A P: the permit to run goroutines, with the queue and the timers that go with it. Its <i>owner</i> is the M that holds it,
 * or whoever has taken it from the idle set or from an M. What is not public is for the owner alone.
 *
 * <p>A <i>slice</i> is the time that a goroutine from the ring shares with those that it wakes through runnext, and that
 * they wake. It ends after 10 ms, so two goroutines that wake each other cannot keep the ring waiting.
 */
public final class Processor extends IdleSet.Member<Processor> {
    /** As in Go. It is a prime, so that no pattern in a program keeps step with it. */
    private static final int GLOBAL_CHECK_TICKS = 61;
    /** Each takes two thread switches, so this is a few milliseconds at most. */
    private static final int LOCKED_TURNS_PER_SLICE = 64;

    private final int id;
    private final int schedulerNumber;
    private final RunQueue<Routine> queue;
    private final GlobalQueue<Routine> global;
    private final TimerHeap timers = new TimerHeap();
    private final TimerBatch dueTimers = new TimerBatch();

    /** The M that holds it. Null while it is idle or on its way to one. */
    private volatile @Nullable Machine machine;

    /** Counts the slices. Others read it racily. */
    private int schedTick;

    /** The slice that has lasted too long. Written by sysmon. */
    private volatile int expiredTick = -1;

    private int lockedTurns;
    private int dispatchesBeforeTimers;
    /** Saves reading the clock while timers are overdue. */
    private long recentTime;

    /** Whether what its M wakes between turns goes to the ring, where thieves find it, and not to runnext. */
    boolean wakesToRing;

    private boolean runsTimers;

    /** The M that it was last taken from for short work, and that was left running. The policy's lock guards it. */
    @Nullable
    Machine lender;

    // The group whose short work it is charged to, and whether that has only just begun. That lock guards these too.
    @Nullable
    GroupQueue serves;

    boolean servesNewcomer;

    // Racy hints of whether groups compete, written by its M.
    private @Nullable Group lastGroup;
    private int groupChanges;
    private int ungroupedSpells;

    Processor(int id, int schedulerNumber, GlobalQueue<Routine> global) {
        this.id = id;
        this.schedulerNumber = schedulerNumber;
        this.global = global;
        this.queue = new RunQueue<>(id, RunQueue.CAPACITY, Routine[]::new, global, Observers.OF_QUEUES);
    }

    public int id() {
        return id;
    }

    public int schedulerNumber() {
        return schedulerNumber;
    }

    public RemoteQueue<Routine> queue() {
        return queue;
    }

    public TimerHeap timers() {
        return timers;
    }

    public @Nullable Machine machine() {
        return machine;
    }

    public boolean isIdle() {
        return idle;
    }

    /** For an observer on its M: tells whether a timer is what wakes a goroutine just now. */
    public boolean runsTimers() {
        return runsTimers;
    }

    public int schedTick() {
        return schedTick;
    }

    public @Nullable Group lastGroup() {
        return lastGroup;
    }

    /** Counts the turns that served another group than the last one. */
    public int groupChanges() {
        return groupChanges;
    }

    /** Counts the times that work in no group came between two turns of a group. */
    public int ungroupedSpells() {
        return ungroupedSpells;
    }

    void noteGroup(Group group, boolean afterUngrouped) {
        if (afterUngrouped) ungroupedSpells++;
        if (group.equals(lastGroup)) return;
        lastGroup = group;
        groupChanges++;
    }

    /** Sysmon only. Has the owner end that slice, if it is still the present one. */
    public void expireSlice(int tick) {
        expiredTick = tick;
    }

    /** Returns the queue as only its owner may use it. */
    RunQueue<Routine> ownQueue() {
        if (Invariants.ON) {
            Machine caller = Machine.current();
            boolean owns = caller != null && caller.equals(machine) && Lease.phase(caller.lease.word()) == Lease.HELD;
            if (!owns) Invariants.broken("only a P's owner pushes to its queue or polls it");
        }
        return queue;
    }

    /** For a goroutine that only has this P on loan, and so must afterwards check that it still has. */
    boolean offerNext(Routine routine) {
        return queue.offerNext(routine);
    }

    /** Anyone. Clears the slots that thieves have left behind, which would keep waiting goroutines reachable. */
    void dropStaleSlots() {
        queue.dropStale(Routine::tryOwn, Routine::disown);
    }

    void setMachine(@Nullable Machine holder) {
        if (Invariants.ON && idle) Invariants.broken("an idle P has no owner");
        machine = holder;
    }

    @Override
    void becomeIdle() {
        if (Invariants.ON && queue.size() != 0) Invariants.broken("an idle P's ring is empty");
        Observers.processorIdled(this);
        machine = null;
    }

    /** Moves its goroutines, in their order, to the global queue's front. */
    void spill(Cause cause) {
        if (!queue.isEmpty()) global.pushFront(queue, cause);
    }

    /** Counts a new slice if there is a goroutine to begin it, and returns that. */
    @Nullable
    Routine beginSlice(@Nullable Routine found) {
        if (found != null) schedTick++;
        return found;
    }

    /** Returns runnext, which goes on in the present slice, or else the oldest in the ring. */
    @Nullable
    Routine pollLocal() {
        RunQueue<Routine> own = ownQueue();
        Routine next = own.pollNext();
        return next != null ? next : beginSlice(own.poll());
    }

    /** Tells whether the global queue has its regular turn, without which busy Ps would starve it. */
    boolean isGlobalTick() {
        return schedTick % GLOBAL_CHECK_TICKS == 0;
    }

    @Nullable
    Routine pollGlobalIfDue() {
        if (global.isEmpty()) return null;
        return isGlobalTick() || (schedTick % 2 == 0 && global.isOverdue()) ? beginSlice(global.poll()) : null;
    }

    @Nullable
    Routine pollGlobalBatch(int processors) {
        return beginSlice(global.pollBatch(ownQueue(), processors));
    }

    /** Sysmon times a slice by one M's clock, and so cannot end one that changes M at each turn. Those are counted. */
    void noteLockedTurn() {
        lockedTurns++;
    }

    /** Ends a slice that is used up, and tells whether that has sent runnext to the global queue. */
    boolean endExpiredSlice() {
        if (expiredTick != schedTick && lockedTurns < LOCKED_TURNS_PER_SLICE) return false;
        lockedTurns = 0;
        schedTick++;
        Routine next = ownQueue().pollNext();
        if (next != null) global.push(next, Cause.SLICE_OVER);
        return next != null;
    }

    /** After a preemption runnext has no slice left to share, and must not get a new one ahead of the ring. */
    void endPreemptedSlice() {
        schedTick++;
        Routine next = ownQueue().pollNext();
        if (next != null) queue.push(next);
    }

    /** Counts a slice for the job that it is granted to. */
    void beginGrantedSlice() {
        schedTick++;
    }

    void noteDispatch() {
        if (dispatchesBeforeTimers > 0) dispatchesBeforeTimers--;
    }

    /**
     * Runs some of a P's due timers, and tells whether it did. Those that they wake join this P. Behind a backlog, a
     * goroutine runs no sooner for being woken now, and would be out of the cache by then. So after each batch, as many
     * goroutines run before the next.
     */
    boolean runTimersOf(Processor source) {
        long earliest = source.timers.earliest();
        if (earliest == Clock.NEVER) return false;
        if (earliest > recentTime) recentTime = Clock.now();
        if (earliest > recentTime) return false;
        boolean backlog = queue.size() > 0;
        if (backlog && dispatchesBeforeTimers > 0) return false;
        wakesToRing = backlog; // Or a stream of timers through runnext would starve the ring.
        runsTimers = true;
        try {
            dispatchesBeforeTimers = source.timers.runDue(recentTime, dueTimers);
            return dispatchesBeforeTimers > 0;
        } finally {
            wakesToRing = false;
            runsTimers = false;
        }
    }

    /** Lets go of what is stale, before it goes idle. */
    void tidy() {
        timers.purgeIfNeeded();
        ownQueue().wipe();
    }
}
