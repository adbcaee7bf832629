package dev.treadle.internal.sched;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.poll.Netpoller;
import dev.treadle.internal.sysmon.Suspension;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.trace.EventBuffer;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An M: a platform thread that finds goroutines and runs them, for as long as it holds a P.
 *
 * <p>Outside a goroutine, an M must not run user code or wait for any lock that a goroutine can hold, such as a logger's
 * or a class loader's: that goroutine may need this very P to go on.
 *
 * <p>Fields belong to this thread, and to the goroutine mounted on it, unless they say otherwise.
 */
public sealed class Machine extends Thread permits Stepper {
    /** A prime, so that no pattern in a program keeps step with it (F2). */
    private static final int GLOBAL_CHECK_TICKS = 61;

    /** Each takes two thread switches, so this is a few milliseconds at most. */
    private static final int LOCKED_TURNS_PER_SLICE = 64;

    private static final int TURNS_PER_CALL = 256;

    /** Held goroutines that may start wait for other short work, but for one slice in this many. */
    private static final int HELD_CHECK_TICKS = 8;

    final SchedulerCore scheduler;
    final int number;
    final Lease lease = new Lease();
    final MachineCounters tally = new MachineCounters();
    final DueTimers timers = new DueTimers(this);
    final Turn turn;

    // Sysmon's records of this M.
    final BlockedMachines.Call call = new BlockedMachines.Call(this);
    final PreemptedMachines.Entry preemption = new PreemptedMachines.Entry(this);
    final AllocationMeter allocationMeter = new AllocationMeter(this);

    /** Whether it has a short {@link KernelSlice}, to wait beside jobs. Sysmon takes that back from an M that works on. */
    volatile boolean hasShortSlice;

    /** Made by sysmon, before it first asks for one. */
    volatile @Nullable Suspension suspension;

    /** Stale once the lease says that the P is gone. Whoever grants a P sets it. Others read it after the lease. */
    @Nullable
    Processor processor;

    /** The G in its step. Others read it racily. */
    @Nullable
    Routine routine;

    /** Set once, as the thread starts. */
    volatile @Nullable ThreadProbe probe;

    /** Whether this M has queued work or armed a timer, and puts off W1 and N3 until it knows that it stays busy. */
    boolean owesWake;

    /** Whether the goroutines that it wakes go to the ring, as the netpoller's do (N5), and not to runnext. */
    boolean polling;

    /** Whether it has stolen many goroutines at once since it was last idle. */
    boolean expectsMore;

    /** Where its events go during a trace, whose end clears it. */
    @Nullable
    EventBuffer lane;

    /** Whether the G that it has just found was stolen. */
    private boolean stole;

    /** Whether that G comes from the policy, which need not be asked about it again. */
    private boolean admitted;

    private boolean spinning;
    private int randomState;

    // Written by whoever hands this M a P; the volatile write publishes both.
    private boolean handedSpinning;
    private volatile @Nullable Processor handed;

    // Guarded by MachinePool's lock.
    int poolIndex;
    boolean idle;

    @Nullable
    Machine olderIdle;

    @Nullable
    Machine newerIdle;

    Machine(SchedulerCore scheduler, int number) {
        super(Bootstrap.THREAD_GROUP, null, scheduler.name() + "-M" + number, 0, false);
        this.scheduler = scheduler;
        this.number = number;
        this.turn = new Turn(this);
        this.randomState = (int) ((System.nanoTime() * 0x9E3779B97F4A7C15L) >>> 32) | 1;
        setDaemon(true);
    }

    /** Returns the M that the caller runs on, if it does. A goroutine may be on another after any unmount. */
    static @Nullable Machine current() {
        return VirtualThreads.currentCarrier() instanceof Machine machine ? machine : null;
    }

    @Override
    public void run() {
        TraceHooks.machineChanged(this, true);
        takeHanded();
        boolean running = true;
        while (running) {
            try {
                if (probe == null) probe = ThreadProbe.ofCurrentThread(Bootstrap.isPortable());
                running = scheduleMany();
            } catch (OutOfMemoryError e) {
                // Nothing that allocates here has a G in hand, so the loop can simply go on.
                LockSupport.parkNanos(1_000_000);
            } catch (RuntimeException | Error e) {
                StandardError.warnGoesOn(e);
            }
        }
        TraceHooks.machineChanged(this, false);
        turn.registry.close();
        scheduler.machines.remove(this);
    }

    /**
     * Returns now and then, so that the M moves on to the compiler's latest code. HotSpot does not mend the calls of code
     * that it has replaced, so a loop that stayed there would interpret its callees for good.
     */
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
        boolean timed = stole;
        stole = false;
        boolean watched = scheduler.longWork.watchesStarts() && isNew(next) && !next.neverHeld;
        if (watched && !admitted && scheduler.longWork.hold(next)) {
            owesWake = true;
            return true;
        }
        stopSpinning();
        timers.noteDispatch();
        Machine bound = next.lockedTo;
        if (bound != null) {
            Processor own = dropProcessor();
            // Sysmon times a slice by one M's clock, and so cannot end a chain of wake-ups that changes M at each link.
            if (++own.lockedTurns % LOCKED_TURNS_PER_SLICE == 0) own.expiredTick = own.schedTick;
            bound.hand(own, false); // L2.
            return true;
        }
        return (watched ? runWatched(next) : timed ? runTimed(next) : turn.run(next)) || serveLocked(next);
    }

    private static boolean isNew(Routine routine) {
        return VirtualThreads.isStarting(VirtualThreads.state(routine.thread()));
    }

    /** W2, and the wake-ups that were put off. */
    private void stopSpinning() {
        if (spinning) {
            spinning = false;
            scheduler.idle.foundWork();
        }
        if (owesWake) payWake();
    }

    private boolean runWatched(Routine starting) {
        turn.wasLong = false;
        boolean unlocked = turn.run(starting);
        if (!turn.wasLong) scheduler.longWork.noteShortStart();
        return unlocked;
    }

    private boolean runTimed(Routine stolen) {
        long start = Clock.now();
        boolean unlocked = turn.run(stolen);
        HandOffHint.noteStolenTurn(stolen, Clock.now() - start);
        return unlocked;
    }

    /** Returns the next G, with a P held, or null when the thread is to end. */
    private @Nullable Routine findRunnable() {
        while (true) {
            Processor own = processor;
            if (own == null) {
                if (!awaitProcessor()) return null;
                continue;
            }
            if (own.expiredTick == own.schedTick) endSlice(own);
            timers.run(own, own); // F1.
            admitted = false;
            Routine found = scheduler.longWork.isActive() ? attendToLongWork(own) : null;
            if (processor == null) continue;
            if (found == null && !scheduler.global.isEmpty()) found = pollGlobalIfDue(own); // F2.
            if (found == null) found = pollLocal(own); // F3.
            if (found == null) found = beginSlice(own, scheduler.global.pollBatch(own.queue, scheduler.maxProcs()));
            if (found == null) found = pollNetwork(own); // F4.
            if (found == null) found = steal(own); // F5.
            if (found == null && scheduler.longWork.queued() > 0) found = takeLongWork(own, true);
            if (found != null) return found;
            if (processor != null) goIdle(own); // F6, and W3 of F7.
        }
    }

    /** Runs the timers that jobs keep other Ps from, and then serves long work if its turn has come. */
    private @Nullable Routine attendToLongWork(Processor own) {
        LongWork work = scheduler.longWork;
        if (work.timersNeglected) {
            work.timersNeglected = false;
            for (Processor other : scheduler.processors.members().all()) timers.run(own, other);
        }
        if (work.isOwed(own.queue.isEmpty() || own.schedTick % GLOBAL_CHECK_TICKS == 0))
            return takeLongWork(own, false);
        return work.releasesHeld() && own.schedTick % HELD_CHECK_TICKS == 0 ? takeLongWork(own, true) : null;
    }

    /** Returns null, and has no P, if it has granted that to a job's own M. */
    private @Nullable Routine takeLongWork(Processor own, boolean heldFirst) {
        Routine found = scheduler.longWork.take(this, own, heldFirst);
        admitted = found != null;
        owesWake = true; // The P's queue has gone to the global one, and more jobs may wait.
        if (processor != null) return beginSlice(own, found);
        stopSpinning();
        return null;
    }

    private @Nullable Routine pollGlobalIfDue(Processor own) {
        boolean due =
                own.schedTick % GLOBAL_CHECK_TICKS == 0 || (own.schedTick % 2 == 0 && scheduler.global.isOverdue());
        return due ? beginSlice(own, scheduler.global.poll()) : null;
    }

    /** Runnext inherits the slice (Q6). */
    @Nullable
    Routine pollLocal(Processor own) {
        Routine next = own.queue.pollNext();
        return next != null ? next : beginSlice(own, own.queue.poll());
    }

    private static @Nullable Routine beginSlice(Processor own, @Nullable Routine found) {
        if (found != null) own.schedTick++;
        return found;
    }

    /** A chain of wake-ups has used up the slice that it shared, so its next link is preempted before it starts. */
    private void endSlice(Processor own) {
        own.schedTick++;
        Routine next = own.queue.pollNext();
        if (next == null) return;
        scheduler.global.push(next);
        owesWake = true;
    }

    private @Nullable Routine pollNetwork(Processor own) {
        polling = true;
        try {
            return scheduler.sockets.poll() ? pollLocal(own) : null;
        } finally {
            polling = false;
        }
    }

    void wakeReady(Netpoller poller) {
        polling = true;
        try {
            poller.wakeReady();
        } finally {
            polling = false;
        }
    }

    private @Nullable Routine steal(Processor own) {
        int processors = scheduler.maxProcs();
        if (processors == 1) return null;
        if (!spinning) spinning = scheduler.idle.tryStartSpinning(processors);
        Routine stolen = spinning ? WorkStealer.steal(this, own) : WorkStealer.runDueTimers(this, own);
        stole = stolen != null;
        return stolen;
    }

    private void goIdle(Processor own) {
        own.timers.purgeIfNeeded();
        own.queue.wipe();
        boolean wasSpinning = spinning;
        spinning = false;
        expectsMore = false;
        processor = null;
        Processor again = scheduler.idle.releaseAndRecheck(own, wasSpinning);
        if (again != null) {
            take(again);
            spinning = true;
        } else if (scheduler.lifecycle.isClosing()) {
            scheduler.sysmon.wakeNow();
        }
    }

    /** The rest of F7: watches timers and sockets, or parks. Returns false when the thread is to end. */
    private boolean awaitProcessor() {
        if (scheduler.lifecycle.isStopped()) return false;
        if (!hasShortSlice && scheduler.longWork.holdsEveryProcessor() && KernelSlice.isLinked()) {
            hasShortSlice = true;
            KernelSlice.set(0, KernelSlice.SHORTEST_NANOS); // It must get a job's core as soon as it is woken.
        }
        // A P that runs short work serves timers and sockets itself. One that is idle, or runs a job, needs a watcher.
        boolean needed = scheduler.idle.count() > 0 || scheduler.longWork.holdsEveryProcessor();
        if (needed && scheduler.watcher.watch(this)) {
            owesWake = true; // The watch is vacant now.
            return true;
        }
        if (!scheduler.machines.park(this)) return false;
        takeHanded();
        return true;
    }

    private void payWake() {
        owesWake = false;
        VarHandle.fullFence(); // The producer's side of IdleSet's protocol.
        if (scheduler.idle.count() == 0) return;
        Processor own = processor;
        if (scheduler.hasSharedWork() || (own != null && !own.queue.isEmpty())) {
            scheduler.idle.wakeOne();
            return;
        }
        long deadline = scheduler.processors.earliestTimer();
        if (deadline == Clock.NEVER) return;
        // Sysmon is in time for a distant deadline, so a socket's timeout does not wake a thread for each request.
        if (deadline - Clock.now() < 2 * Sysmon.LONGEST_SLEEP_NANOS) scheduler.watcher.cover(deadline);
        else scheduler.watcher.interruptIfLaterThan(deadline);
    }

    /** Runs nothing but the G that has locked itself to this thread (L1 to L3). Returns false if it exits locked. */
    private boolean serveLocked(Routine locked) {
        do {
            owesWake = false; // The hand-off sees to it.
            if (processor != null) scheduler.handOff(dropProcessor());
            if (VirtualThreads.isTerminated(VirtualThreads.state(locked.thread()))) {
                scheduler.machines.countUnlock();
                return false;
            }
            while (!isHanded()) {
                Thread.interrupted(); // It would end every park at once.
                LockSupport.park(this);
            }
            takeHanded();
        } while (!turn.run(locked));
        return true;
    }

    /** Anyone, having just read the lease's word. Tells whether that turn runs on this P. */
    boolean lends(Processor wanted, long word) {
        return Lease.lends(word) && wanted.equals(processor);
    }

    /** Sysmon only. */
    void prepareSuspension() {
        ThreadProbe own = probe;
        if (suspension == null && own != null)
            suspension = new Suspension(this, own.copy(), scheduler.sysmon.heartbeat);
    }

    boolean acquireIdle() {
        Processor free = scheduler.idle.acquire();
        if (free != null) take(free);
        return free != null;
    }

    void take(Processor free) {
        TraceHooks.started(free);
        processor = free;
        free.machine = this;
    }

    @SuppressWarnings("NullAway") // The caller holds one.
    private Processor dropProcessor() {
        Processor own = processor;
        processor = null;
        own.machine = null;
        TraceHooks.passed(own);
        return own;
    }

    /** Called by whoever took this M off the idle list, or dequeued its locked G. */
    void hand(Processor free, boolean asSpinner) {
        handedSpinning = asSpinner;
        handed = free;
        LockSupport.unpark(this);
    }

    boolean isHanded() {
        return handed != null;
    }

    @SuppressWarnings("NullAway") // The caller has seen one.
    private void takeHanded() {
        Processor free = handed;
        spinning = handedSpinning;
        handed = null;
        take(free);
    }

    boolean isSpinning() {
        return spinning;
    }

    /** Returns a number from 0 to just below {@code bound}, by xorshift. */
    int random(int bound) {
        int bits = randomState;
        bits ^= bits << 13;
        bits ^= bits >>> 17;
        bits ^= bits << 5;
        randomState = bits;
        return (int) ((Integer.toUnsignedLong(bits) * bound) >>> 32);
    }
}
