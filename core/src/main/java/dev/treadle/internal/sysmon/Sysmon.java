package dev.treadle.internal.sysmon;

import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.config.Portable;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.sched.GlobalQueue;
import dev.treadle.internal.sched.IdleSet;
import dev.treadle.internal.sched.IdleWatcher;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.LongWork;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.SystemMonitor;
import dev.treadle.internal.sched.SystemMonitor.View;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The system monitor: a thread without a P that looks at a scheduler every 20 µs to 10 ms, and does what no M is there to do.
 * {@link #round} lists that. Like an M, it runs no user code and takes no lock that a goroutine can hold.
 */
public final class Sysmon extends Thread implements SystemMonitor {
    /** The pace while a goroutine may be waiting for sysmon to act. A round takes a few microseconds. */
    static final long ALERT_SLEEP_NANOS = 1_000_000;

    /** The pace while scheduling groups may begin to compete. */
    private static final long GROUPS_SLEEP_NANOS = 4_000_000;

    private static final long SHORTEST_SLEEP_NANOS = 20_000;

    /** The least sleep beside busy loops. Linux makes a thread that has had more than its share wait for a tick. */
    private static final long REST_NANOS = 400_000;

    /** Each allocation that fails costs the program a full collection. */
    private static final long FULL_HEAP_PAUSE_NANOS = 100_000_000;

    /** The global queue is overdue if this many, or all that it had, have not left it in this time. */
    private static final int GLOBAL_QUOTA = 12;

    private static final long GLOBAL_PATIENCE_NANOS = 2_000_000;

    private static final int ROUNDS_BEFORE_BACKING_OFF = 50;
    private static final long UPDATE_NANOS = 1_000_000_000;

    // Whether a P has been taken since the last round that found them all idle.
    private static final int QUIET = 0;
    private static final int ACTIVE = 1;
    private static final int ASLEEP = 2;

    /** Moves while this thread and the Ms are able to give suspended goroutines their turns. */
    final AtomicInteger heartbeat = new AtomicInteger();

    final View view;
    final LockedPolicy policy;
    final LateLinker linker;
    final MaxProcs maxProcs;
    final BlockedMachines blocked;
    final PreemptedMachines preempted;

    private final Preemptor preemptor;
    private final LockHolders lockHolders;
    private final GroupCompetition groupCompetition;
    private final SchedTrace trace;
    private final ThreadShortage shortage;
    private final boolean responsive;

    /** By the P's id. It only grows, and before the Ps do. */
    @SuppressWarnings("VolatileArrayField")
    private volatile ProcessorMonitor[] monitors = {};

    private final AtomicInteger state = new AtomicInteger(ACTIVE);

    private volatile boolean cpuClocksArePrepared;

    // Sysmon only.
    private long now = Clock.now();
    private long elapsed;
    private long pace = ALERT_SLEEP_NANOS;
    private long nextSleep = ALERT_SLEEP_NANOS;
    private int roundsSinceRetake = ROUNDS_BEFORE_BACKING_OFF;
    private boolean prompt;
    private long heapUsed;
    private long heapAtLastRound;
    private long globalWaitNanos;
    private long globalQuota;
    private long polledAt;
    private long updatedAt = now;

    /** Makes each scheduler's. */
    public static final class Factory implements SystemMonitor.Factory {
        @Override
        public SystemMonitor create(View view) {
            return new Sysmon(view);
        }
    }

    private Sysmon(View view) {
        super(ServiceThread.GROUP, null, view.scheduler().name() + "-sysmon", 0, false);
        this.view = view;
        this.responsive = view.scheduler().options().responsive();
        this.policy = new LockedPolicy(view.longWork());
        this.linker = new LateLinker(this, view);
        this.maxProcs = new MaxProcs(this, view);
        this.blocked = new BlockedMachines(this);
        this.preempted = new PreemptedMachines(this, view);
        this.preemptor = new Preemptor(this, view);
        this.lockHolders = new LockHolders(policy, view.groups());
        this.groupCompetition = new GroupCompetition(view);
        this.trace = new SchedTrace(view.scheduler());
        this.shortage = new ThreadShortage(this, view);
        setDaemon(true);
    }

    static Sysmon of(SchedulerCore scheduler) {
        return (Sysmon) scheduler.monitor();
    }

    // What the scheduler asks for.

    @Override
    public MachineWatch watch(Machine machine) {
        return new MachineRecord(machine, this);
    }

    @Override
    public Thread thread() {
        return this;
    }

    @Override
    public void wake() {
        if (state.get() != ACTIVE && state.getAndSet(ACTIVE) == ASLEEP) LockSupport.unpark(this);
    }

    @Override
    public void wakeNow() {
        LockSupport.unpark(this);
    }

    @Override
    public void makeRoom() {
        preemptor.makeRoom();
    }

    @Override
    public @Nullable Processor borrow() {
        return preemptor.borrow();
    }

    @Override
    public void noteDetached(Machine machine) {
        preempted.report(machine);
    }

    @Override
    public void noteWait(Routine routine, int jdkState) {
        lockHolders.noteIfWaiting(routine, jdkState);
    }

    @Override
    public void prepareCpuClocks() {
        if (cpuClocksArePrepared) return;
        try {
            ThreadProbe.link(Portable.PROBE.isOn());
        } catch (RuntimeException | LinkageError e) {
            Capability.NATIVE_CALLS.warnLeftOut(e);
        }
        cpuClocksArePrepared = true;
    }

    @Override
    public boolean awaitsSuspension() {
        return preempted.awaitsSuspension();
    }

    // What its own parts ask for.

    /** Comes before there are this many Ps, since a round must work on a full heap. */
    void prepareForProcessors(int count) {
        ProcessorMonitor[] old = monitors;
        if (count <= old.length) return;
        ProcessorMonitor[] more = Arrays.copyOf(old, count);
        for (int id = old.length; id < count; id++) more[id] = new ProcessorMonitor(this, view);
        monitors = more;
    }

    /** When this round began. */
    long now() {
        return now;
    }

    /**
     * The time since the last round, but little more than was planned. Sysmon stops for a collection or a SIGSTOP as the
     * Ms do, and that time must not count against them.
     */
    long elapsed() {
        return elapsed;
    }

    /** Returns by how much the heap's use has risen since the last round. */
    long heapGrowth() {
        return Math.max(heapUsed - heapAtLastRound, 0);
    }

    /** Has the next round come within this time. */
    void returnWithin(long nanos) {
        nextSleep = Math.min(nextSleep, Math.max(nanos, SHORTEST_SLEEP_NANOS));
    }

    void noteRetake() {
        roundsSinceRetake = 0;
        pace = SHORTEST_SLEEP_NANOS;
        returnWithin(pace);
    }

    @Override
    public void run() {
        while (true) {
            try {
                if (view.scheduler().lifecycle().isDrained()) {
                    view.stop();
                    LiveSchedulers.remove(view.scheduler());
                    return;
                }
                trace.printIfDue();
                pause();
                round();
            } catch (OutOfMemoryError e) {
                LockSupport.parkNanos(FULL_HEAP_PAUSE_NANOS); // A round can be left at any allocation.
            } catch (RuntimeException | Error e) {
                StandardError.warnGoesOn(e);
                LockSupport.parkNanos(UPDATE_NANOS);
            }
        }
    }

    private void pause() {
        Thread.interrupted(); // It would end every park at once.
        long planned = view.longWork().isActive() ? sleepBesideJobs() : nextSleep;
        if (trySleepLong()) pace = ALERT_SLEEP_NANOS;
        else LockSupport.parkNanos(this, Math.min(planned, trace.nanosUntilDue()));
        long previous = now;
        now = Clock.now();
        elapsed = Math.min(now - previous, planned + planned / 2 + 100_000);
        if (++roundsSinceRetake > ROUNDS_BEFORE_BACKING_OFF) {
            roundsSinceRetake = ROUNDS_BEFORE_BACKING_OFF;
            pace = Math.min(2 * pace, LONGEST_SLEEP_NANOS);
        }
        nextSleep = pace;
    }

    /** A round just before a timer's deadline would make it wait for the rest that follows. */
    private long sleepBesideJobs() {
        if (view.watcher().isPresent()) return Math.max(nextSleep, REST_NANOS);
        long untilTimer = view.processors().earliestTimer() - Clock.now();
        return Math.max(untilTimer < Math.max(nextSleep, REST_NANOS) + REST_NANOS ? untilTimer : nextSleep, REST_NANOS);
    }

    /** Sleeps until a P is taken, but only after a whole round of idleness, or a server would wake sysmon for each request. */
    private boolean trySleepLong() {
        if (!isAllIdle() || view.scheduler().lifecycle().isClosing()) return false;
        // Nothing wakes sysmon when a blocking call returns, and a trace would count what follows as part of the call.
        if (blocked.count() > 0 && Observers.anyTimesCalls()) return false;
        if (state.getAndSet(QUIET) != QUIET || !state.compareAndSet(QUIET, ASLEEP)) return false;
        // Whoever takes a P or fails to get an M does so first, and calls wake() second.
        boolean sleeps = isAllIdle() && !view.machines().isShort();
        if (sleeps) LockSupport.parkNanos(this, Math.min(UPDATE_NANOS, trace.nanosUntilDue()));
        state.compareAndSet(ASLEEP, QUIET);
        return sleeps;
    }

    private boolean isAllIdle() {
        return view.idle().count() >= view.processors().count();
    }

    private void round() {
        CoarseClock.advance();
        shortage.review(); // First, since a full heap ends the round at any allocation.
        LongWork longWork = view.longWork();
        sampleHeap();
        pollSockets(responsive ? REST_NANOS : LONGEST_SLEEP_NANOS);
        view.wakeups().queuePending();
        blocked.review(now);
        boolean stuck = false;
        for (Processor processor : view.processors().all()) {
            ProcessorMonitor monitor = monitors[processor.id()];
            monitor.observe(processor);
            stuck |= monitor.isStuck();
        }
        // A wait for a class initializer looks like any blocking call.
        boolean locksAreWanted = longWork.queued() > 0 && (lockHolders.review(now) || blocked.count() > 0);
        preempted.review(now, locksAreWanted);
        if (view.groups().isOn()) reviewGroups();
        preemptor.review(now);
        if (!stuck) heartbeat.incrementAndGet();
        if (!longWork.isActive()) lockHolders.clear();
        else if (!prompt) becomePrompt();
        linker.review(now);
        if (responsive) reviewGlobalQueue();
        useIdleProcessors();
        if (now - updatedAt >= UPDATE_NANOS) {
            updatedAt = now;
            maxProcs.update();
        }
    }

    private void reviewGroups() {
        view.groups().review(now, groupCompetition.isSeen(now));
        if (!isAllIdle()) returnWithin(view.longWork().isActive() ? ALERT_SLEEP_NANOS : GROUPS_SLEEP_NANOS);
    }

    /** Jobs now hold the cores, and every due timer waits for this thread to get one. */
    private void becomePrompt() {
        linker.request(LateLinker.KERNEL_SLICES);
        prompt = KernelSlice.isLinked();
        if (prompt) KernelSlice.set(0, KernelSlice.SHORTEST_NANOS);
    }

    private void sampleHeap() {
        if (!responsive) return;
        Runtime runtime = Runtime.getRuntime();
        heapAtLastRound = heapUsed;
        long total = runtime.totalMemory();
        long free = runtime.freeMemory();
        if (total == runtime.totalMemory()) heapUsed = total - free; // Or a change of size would pass for a collection.
        if (heapUsed != heapAtLastRound) policy.sampleHeap(heapUsed, runtime.maxMemory());
    }

    /** Every 61st slice is too seldom for work from outside, when slices are long or the Ps' own work never ends. */
    private void reviewGlobalQueue() {
        GlobalQueue<Routine> global = view.global();
        globalWaitNanos += elapsed;
        if (global.isEmpty() || global.served() >= globalQuota) {
            globalQuota = global.served() + Math.min(global.size(), GLOBAL_QUOTA);
            globalWaitNanos = 0;
        } else if (globalWaitNanos >= GLOBAL_PATIENCE_NANOS) {
            global.markOverdue();
        }
        if (!global.isEmpty()) returnWithin(GLOBAL_PATIENCE_NANOS);
    }

    /** Busy Ms poll only when they run out of work, and a watcher is in the poll already. */
    private void pollSockets(long period) {
        if (now - polledAt < period) return;
        polledAt = now;
        if (view.sockets().hasWaiters() && !view.watcher().isPresent())
            view.sockets().poll();
    }

    /** Makes up for the wake-ups that Ms leave out on purpose: see {@code HandOffHint} and {@code Machine.deferWake}. */
    private void useIdleProcessors() {
        IdleSet<Processor> idle = view.idle();
        if (idle.count() > 0 && !isAllIdle()) returnWithin(ALERT_SLEEP_NANOS);
        IdleWatcher watcher = view.watcher();
        if (idle.count() > 0) watcher.interruptIfLaterThan(view.processors().earliestTimer());
        if (!idle.wantsWaking()) return;
        if (view.wakeups().hasSharedWork() || (!watcher.isPresent() && watcher.isNeeded()) || isWorkStranded()) {
            idle.wakeOne();
        }
    }

    private boolean isWorkStranded() {
        for (Processor processor : view.processors().all()) {
            Machine machine = processor.machine();
            if (machine == null || processor.queue().isEmpty()) continue;
            if (processor.queue().size() > 0 || machine.keepsRunning()) return true;
        }
        return false;
    }
}
