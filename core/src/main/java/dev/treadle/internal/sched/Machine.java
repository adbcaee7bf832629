package dev.treadle.internal.sched;

import dev.treadle.internal.account.Account;
import dev.treadle.internal.account.CpuMeter;
import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.YieldState.Reason;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An M: a platform thread that finds goroutines and runs them, for as long as it holds a P. Each run of a goroutine, until
 * it waits, yields or ends, is a <i>turn</i>. Read {@link #schedule}, {@link #findRunnable} and {@link #execute}.
 *
 * <p>Outside a goroutine, an M must not run user code or wait for any lock that a goroutine can hold, such as a logger's
 * or a class loader's: that goroutine may need this very P to go on.
 *
 * <p>Fields belong to this thread, and to the goroutine mounted on it, unless they say otherwise.
 */
public class Machine extends Thread {
    static final int MOST_ANSWERED = 1 << 10;

    private static final int TURNS_PER_CALL = 256;
    /** Held goroutines that may start wait for other short work, but for one slice in this many. */
    private static final int HELD_CHECK_TICKS = 8;
    /** Go's figure: a hand-off between two goroutines takes a small fraction of it. */
    private static final long RUNNEXT_GRACE_NANOS = 3_000;

    /** Whether there has been an M in this JVM. */
    static volatile boolean anyExists;

    final SchedulerCore scheduler;
    final Lease lease = new Lease();
    final YieldState yielding = new YieldState();
    final MachineCounters counters = new MachineCounters();
    final MachinePool.Entry poolEntry = new MachinePool.Entry(this);

    final TurnAccounting accounting;

    private final int number;
    private final Registry.Cursor registryCursor = new Registry.Cursor();
    private final WorkStealer stealer;
    private final SystemMonitor.MachineWatch watch;

    /** Stale once the lease says that the P is gone. Whoever grants a P sets it. Others read it after the lease. */
    @Nullable
    Processor processor;

    /** The G in its turn. Others read it racily. */
    @Nullable
    Routine routine;

    /** How often the goroutine that is locked to this M has locked itself. */
    int lockDepth;

    private boolean spinning;
    private boolean owesWake;

    // About the G that it has just found, or run.
    private boolean stolen;
    boolean admitted;
    private boolean wasLong;

    // Written by whoever hands this M a P. The volatile write publishes the others.
    private boolean handedSpinning;
    private long handedAt;
    private volatile @Nullable Processor handed;

    @SuppressWarnings({"this-escape", "StaticAssignmentInConstructor"}) // Only to be stored; the flag only ever rises.
    Machine(SchedulerCore scheduler, int number) {
        super(ServiceThread.GROUP, null, scheduler.name() + "-M" + number, 0, false);
        this.scheduler = scheduler;
        this.number = number;
        this.stealer = new WorkStealer(scheduler.processors, scheduler.idle, scheduler.wakeups, counters);
        this.watch = scheduler.monitor.watch(this);
        this.accounting = new TurnAccounting(this, new CpuMeter(watch.cpuClock()));
        anyExists = true;
        setDaemon(true);
    }

    /** Returns the M that the caller runs on, if it does. A goroutine may be on another after any unmount. */
    public static @Nullable Machine current() {
        return VirtualThreads.currentCarrier() instanceof Machine machine ? machine : null;
    }

    // The scheduling loop.

    @Override
    public void run() {
        Observers.machineStarted(this);
        takeHanded();
        boolean running = true;
        while (running) {
            try {
                watch.attachToCurrentThread();
                // It returns now and then, to move on to the compiler's latest code. HotSpot does not mend the calls of
                // code that it has replaced, so a loop that stayed there would interpret its callees for good.
                running = scheduleMany();
            } catch (OutOfMemoryError e) {
                // Nothing that allocates here has a G in hand, so the loop can simply go on.
                LockSupport.parkNanos(1_000_000);
            } catch (RuntimeException | Error e) {
                StandardError.warnGoesOn(e);
            }
        }
        Observers.machineEnded(this);
        scheduler.registry.close(registryCursor);
        scheduler.machines.remove(this);
    }

    private boolean scheduleMany() {
        for (int i = 0; i < TURNS_PER_CALL; i++) {
            if (!schedule()) return false;
        }
        return true;
    }

    /** Runs one goroutine for a turn. Returns false when the thread is to end. */
    private boolean schedule() {
        Routine next = findRunnable();
        if (next == null) return false;
        Processor own = Objects.requireNonNull(processor);
        boolean timed = stolen;
        stolen = false;
        if (!admitted && scheduler.longWork.isDividing() && scheduler.groups.offer(next)) {
            owesWake = true;
            return true;
        }
        boolean watched = scheduler.longWork.watchesStarts() && isNew(next) && !next.neverHeld;
        if (watched && !admitted && scheduler.longWork.hold(next)) {
            owesWake = true;
            return true;
        }
        stopSpinning();
        own.noteDispatch();
        Machine bound = next.lockedTo;
        if (bound != null) {
            own.noteLockedTurn();
            bound.hand(dropProcessor(), false); // Only that M may run it.
            return true;
        }
        return (watched ? executeWatched(next) : timed ? executeTimed(next) : execute(next)) || serveLocked(next);
    }

    private static boolean isNew(Routine routine) {
        return VirtualThreads.isStarting(VirtualThreads.state(routine.thread()));
    }

    /** Returns the next G, with a P held, or null when the thread is to end. The steps are Go's, in Go's order. */
    private @Nullable Routine findRunnable() {
        while (true) {
            Processor own = processor;
            if (own == null) {
                if (!awaitProcessor()) return null;
                continue;
            }
            if (own.endExpiredSlice()) owesWake = true;
            own.runTimersOf(own);
            admitted = false;
            Routine found = scheduler.longWork.isActive() ? takeLongWorkIfDue(own) : null;
            if (processor == null) continue; // The P has gone to a job's own M.
            if (found == null) found = own.pollGlobalIfDue();
            if (found == null) found = own.pollLocal();
            if (found == null) found = own.pollGlobalBatch(scheduler.maxProcs());
            if (found == null) found = pollSockets(own);
            if (found == null) found = steal(own);
            if (found == null && scheduler.longWork.queued() > 0) found = takeLongWork(own, true);
            if (found != null) return found;
            if (processor != null) goIdle(own);
        }
    }

    /** First runs the timers that jobs keep other Ps from. */
    private @Nullable Routine takeLongWorkIfDue(Processor own) {
        LongWork work = scheduler.longWork;
        if (work.takeNeglectedTimers()) {
            for (Processor other : scheduler.processors.all()) own.runTimersOf(other);
        }
        if (work.isDividing()) return takeLongWork(own, false);
        if (work.isOwed(own.queue().isEmpty() || own.isGlobalTick())) return takeLongWork(own, false);
        return work.releasesHeld() && own.schedTick() % HELD_CHECK_TICKS == 0 ? takeLongWork(own, true) : null;
    }

    /** Returns null, and has no P, if it has granted that to a job's own M. */
    private @Nullable Routine takeLongWork(Processor own, boolean heldFirst) {
        Routine found = scheduler.retaker.takeLongWork(this, own, heldFirst);
        admitted = found != null;
        if (admitted && scheduler.longWork.isDividing()) accounting.noteAdmission();
        owesWake = true; // The P's queue has gone to the global one, and more jobs may wait.
        if (processor != null) return own.beginSlice(found);
        stopSpinning();
        return null;
    }

    /** A watcher is in the poll already. */
    private @Nullable Routine pollSockets(Processor own) {
        if (!scheduler.sockets.hasWaiters() || scheduler.watcher.isPresent()) return null;
        own.wakesToRing = true;
        try {
            scheduler.sockets.poll();
        } finally {
            own.wakesToRing = false;
        }
        return own.pollLocal();
    }

    private @Nullable Routine steal(Processor own) {
        int processors = scheduler.maxProcs();
        if (processors == 1) return null;
        if (!spinning) spinning = scheduler.idle.tryStartSpinning(processors);
        Routine found = spinning ? stealer.steal(own) : stealer.runDueTimers(own);
        stolen = found != null;
        return found;
    }

    /** It has found work, and so wakes other Ms for whatever it leaves. */
    private void stopSpinning() {
        if (spinning) {
            spinning = false;
            scheduler.idle.foundWork();
        }
        if (owesWake) {
            owesWake = false;
            scheduler.wakeups.wakeForLeftovers(processor);
        }
    }

    /** It has queued work or armed a timer. It wakes nobody for that until it knows that it will be busy with other work. */
    final void deferWake() {
        owesWake = true;
    }

    // One turn.

    /** Tells the policy if a new goroutine has turned out short. */
    private boolean executeWatched(Routine starting) {
        wasLong = false;
        boolean unlocked = execute(starting);
        if (!wasLong) scheduler.longWork.noteShortStart();
        return unlocked;
    }

    private boolean executeTimed(Routine theft) {
        long start = Clock.now();
        boolean unlocked = execute(theft);
        HandOffHint.noteStolenTurn(theft, Clock.now() - start);
        return unlocked;
    }

    /** Runs a G that this M owns, on the P that it holds. Returns false if the G has this M locked to it. */
    final boolean execute(Routine next) {
        int answered = next.requests();
        beginTurn(next);
        boolean repaired = false;
        try {
            next.step();
        } catch (Throwable e) {
            repaired = VirtualThreads.repairAfterFailedStep(next.thread());
        }
        int state = VirtualThreads.state(next.thread());
        endTurn(next, state);
        boolean unlocked = next.lockedTo == null;
        Observers.stopped(this, next, state);
        if (next.account != null) accounting.close(next.account, state);
        settle(next, state, answered, repaired);
        if (processor == null) {
            // If no P is idle, the busy ones will find whatever it has queued.
            owesWake = true;
            if (unlocked) acquireIdle();
            else scheduler.wakeups.wakeIfNeeded();
        }
        return unlocked;
    }

    /** Lends the P to the goroutine. From here until {@link #endTurn}, sysmon can take it. */
    final void beginTurn(Routine next) {
        if (Invariants.ON) {
            if (routine != null || next.requests() <= 0) Invariants.broken("an M runs one G at a time, which it owns");
            if (processor != null && !equals(processor.machine())) Invariants.broken("an M runs a G on its own P");
        }
        LongJob job = next.job;
        if (job != null) job.machine = this;
        routine = next;
        if (!next.isRegistered() && scheduler.lifecycle.isClosable()) {
            VarHandle.fullFence(); // Either shutdownNow() finds the G on this M, or this M sees its flag.
            if (scheduler.lifecycle.isAborting()) next.abort();
        }
        Account account = next.account;
        if (account != null) accounting.open(account);
        Observers.running(this, next);
        lease.beginTurn(job == null ? Lease.LENT : Lease.LONG);
        if (account != null) accounting.noteGroup(account.group());
    }

    /** Claims the P back, if it is still here. A job outlasts its turn only if it has yielded for the responsive policy. */
    final void endTurn(Routine last, int state) {
        if (lease.claim()) return;
        boolean preempted = VirtualThreads.isYielded(state) && wasPreempted();
        wasLong = scheduler.retaker.reclaim(
                this, last, preempted && scheduler.options().responsive());
    }

    /** Puts a G whose turn is over where it belongs: nowhere if it waits, since its waker queues it. */
    final void settle(Routine last, int state, int answered, boolean repaired) {
        if (VirtualThreads.isTerminated(state)) {
            // The G is never released, so a late request queues nothing.
            routine = null;
            last.unregister();
            counters.countFinish();
            return;
        }
        last.register(registryCursor);
        VarHandle.storeStoreFence(); // A dump always finds it in one of the two places.
        routine = null;
        Reason reason = yielding.takeReason();
        if (VirtualThreads.isYielded(state)) {
            // Each yield is a request. One keeps the G; the rest must go before their count can wrap round to zero.
            if (answered > MOST_ANSWERED) last.release(answered - 1);
            requeueYielded(last, reason);
            return;
        }
        last.waitingSince = CoarseClock.now();
        if (scheduler.longWork.isActive()) scheduler.monitor.noteWait(last, state);
        boolean wokenMeanwhile = repaired || !last.release(answered);
        if (wokenMeanwhile && !scheduler.wakeups.offer(this, last, false)) scheduler.global.push(last);
    }

    private void requeueYielded(Routine yielded, Reason reason) {
        Processor own = processor;
        owesWake = true;
        if (reason == Reason.PREEMPTED) {
            scheduler.retaker.countPreemption();
            if (own != null) own.endPreemptedSlice();
        }
        LongJob job = yielded.job;
        if (job != null) scheduler.longWork.requeue(job);
        else if (reason == Reason.LOCAL && own != null) own.ownQueue().push(yielded);
        else scheduler.global.push(yielded);
    }

    /** Runs nothing but the G that has locked itself to this thread. Returns false if it exits locked. */
    private boolean serveLocked(Routine locked) {
        do {
            owesWake = false; // The hand-off sees to it.
            if (processor != null) scheduler.wakeups.handOff(dropProcessor());
            if (VirtualThreads.isTerminated(VirtualThreads.state(locked.thread()))) {
                scheduler.machines.countUnlock();
                return false;
            }
            while (!isHanded()) {
                Thread.interrupted(); // It would end every park at once.
                LockSupport.park(this);
            }
            takeHanded();
        } while (!execute(locked));
        return true;
    }

    // Giving up a P, and getting one.

    /** Gives up the P, and then looks at every queue once more: work may have arrived in between. */
    private void goIdle(Processor own) {
        own.tidy();
        scheduler.groups.leave(own);
        boolean wasSpinning = spinning;
        spinning = false;
        stealer.lingering.noteIdle(Clock.now());
        processor = null;
        Processor again = scheduler.idle.releaseAndRecheck(own, wasSpinning);
        if (again != null) {
            take(again);
            spinning = true;
        } else if (scheduler.lifecycle.isClosing()) {
            scheduler.monitor.wakeNow();
        }
    }

    /** Watches timers and sockets, or else parks. Returns false when the thread is to end. */
    private boolean awaitProcessor() {
        if (scheduler.lifecycle.isStopped()) return false;
        boolean besideJobs = scheduler.longWork.holdsEveryProcessor();
        if (besideJobs) watch.waitsBesideJobs();
        // A P that runs short work serves timers and sockets itself. One that is idle, or runs a job, needs a watcher.
        if ((besideJobs || scheduler.idle.count() > 0) && scheduler.watcher.tryBegin() && serveAsWatcher()) {
            owesWake = true; // Another M must take over the watch.
            return true;
        }
        if (!scheduler.machines.park(this)) return false;
        stealer.lingering.noteWake(handedAt);
        takeHanded();
        return true;
    }

    /** Returns false if there was work, and no P for it. */
    private boolean serveAsWatcher() {
        boolean served = true;
        try {
            boolean hasWork = scheduler.watcher.await() || !scheduler.global.isEmpty();
            if (!acquireIdle() && hasWork) served = borrowFromJob();
            Processor own = processor;
            if (own != null) own.wakesToRing = true;
            scheduler.watcher.wakeReadySockets();
        } finally {
            if (processor != null) processor.wakesToRing = false;
            scheduler.watcher.end();
        }
        // An M may have idled its P since the try above, and left the watch to this one.
        return processor != null || acquireIdle() || served;
    }

    private boolean borrowFromJob() {
        scheduler.longWork.noteNeglectedTimers();
        Processor borrowed = scheduler.monitor.borrow();
        if (borrowed != null) take(borrowed);
        return borrowed != null;
    }

    final boolean acquireIdle() {
        Processor free = scheduler.idle.acquire();
        if (free != null) take(free);
        return free != null;
    }

    final void take(Processor free) {
        if (Invariants.ON && processor != null) Invariants.broken("an M holds one P at most");
        Observers.processorStarted(free);
        processor = free;
        free.setMachine(this);
    }

    private Processor dropProcessor() {
        Processor own = Objects.requireNonNull(processor);
        processor = null;
        own.setMachine(null);
        Observers.processorPassed(own);
        return own;
    }

    /** Called by whoever took this M off the idle list, or dequeued its locked G. */
    final void hand(Processor free, boolean asSpinner) {
        if (Invariants.ON && handed != null) Invariants.broken("an M is handed one P at a time");
        handedSpinning = asSpinner;
        handedAt = Clock.now();
        handed = free;
        LockSupport.unpark(this);
    }

    final boolean isHanded() {
        return handed != null;
    }

    private void takeHanded() {
        Processor free = Objects.requireNonNull(handed);
        spinning = handedSpinning;
        handed = null;
        take(free);
    }

    // What other threads may read. It can be out of date at once.

    public final SchedulerCore scheduler() {
        return scheduler;
    }

    public final int number() {
        return number;
    }

    public final Lease lease() {
        return lease;
    }

    public final SystemMonitor.MachineWatch watch() {
        return watch;
    }

    public final MachineCounters counters() {
        return counters;
    }

    public final @Nullable Routine routine() {
        return routine;
    }

    public final @Nullable LongJob job() {
        Routine running = routine;
        return running == null ? null : running.job;
    }

    /** Returns the P that it has, or had until its lease said otherwise. */
    public final @Nullable Processor processor() {
        return processor;
    }

    public final boolean isSpinning() {
        return spinning;
    }

    /** For a caller that has just read the lease's word. Tells whether that turn runs on this P. */
    public final boolean lends(Processor wanted, long word) {
        return Lease.lends(word) && wanted.equals(processor);
    }

    /** Tells whether that turn has reached one of our calls since it was asked to yield. */
    public final boolean hasNoticedRequest(long word) {
        return yielding.noticedTurn == Lease.turn(word);
    }

    /** Within {@link Observer#stopped}: tells whether the goroutine has yielded because it was asked to. */
    public final boolean wasPreempted() {
        return yielding.reason() == Reason.PREEMPTED;
    }

    /**
     * Waits a moment, and tells whether it is still in the same turn. Looking at runnext again would not do: two goroutines
     * that take turns keep putting each other there.
     */
    public final boolean keepsRunning() {
        long turn = Lease.turn(lease.word());
        Clock.spinFor(RUNNEXT_GRACE_NANOS);
        return Lease.turn(lease.word()) == turn;
    }
}
