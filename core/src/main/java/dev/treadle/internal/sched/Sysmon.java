package dev.treadle.internal.sched;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The monitor thread, which holds no P (M1 to M3). Like an M, it runs no user code and takes no lock that a goroutine can
 * hold.
 */
final class Sysmon extends Thread {
    static final long LONGEST_SLEEP_NANOS = 10_000_000;
    /** The pace while a goroutine may be waiting for sysmon to act. A round takes a few microseconds. */
    static final long ALERT_SLEEP_NANOS = 1_000_000;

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

    private static final int QUIET = 0;
    private static final int STIRRED = 1;
    private static final int ASLEEP = 2;

    /** Moves while this thread and the Ms are able to give suspended goroutines their turns. */
    final AtomicInteger heartbeat = new AtomicInteger();

    final Preemptor preemptor;

    private final SchedulerCore scheduler;
    private final SchedTrace trace;
    private final ThreadShortage shortage;
    /** Whether a P has been taken since the last round that found them all idle. */
    private final AtomicInteger state = new AtomicInteger(STIRRED);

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

    Sysmon(SchedulerCore scheduler) {
        super(Bootstrap.THREAD_GROUP, null, scheduler.name() + "-sysmon", 0, false);
        this.scheduler = scheduler;
        this.preemptor = new Preemptor(scheduler, this);
        this.trace = new SchedTrace(scheduler);
        this.shortage = new ThreadShortage(scheduler);
        setDaemon(true);
    }

    /** Ends the long sleep of M2. It costs one read while the scheduler is busy. */
    void wake() {
        if (state.get() != STIRRED && state.getAndSet(STIRRED) == ASLEEP) LockSupport.unpark(this);
    }

    void wakeNow() {
        LockSupport.unpark(this);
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
                if (scheduler.lifecycle.isDrained()) {
                    scheduler.lifecycle.stop();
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
        long planned = scheduler.longWork.isActive() ? sleepBesideJobs() : nextSleep;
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
        if (scheduler.watcher.isPresent()) return Math.max(nextSleep, REST_NANOS);
        long untilTimer = scheduler.processors.earliestTimer() - Clock.now();
        return Math.max(untilTimer < Math.max(nextSleep, REST_NANOS) + REST_NANOS ? untilTimer : nextSleep, REST_NANOS);
    }

    /** M2, but only after a whole round of idleness, or a server would wake sysmon for each request. */
    private boolean trySleepLong() {
        if (!isAllIdle() || scheduler.lifecycle.isClosing()) return false;
        if (state.getAndSet(QUIET) != QUIET || !state.compareAndSet(QUIET, ASLEEP)) return false;
        // Whoever takes a P or fails to get an M does so first, and calls wake() second.
        boolean sleeps = isAllIdle() && !scheduler.machines.isShort();
        if (sleeps) LockSupport.parkNanos(this, Math.min(UPDATE_NANOS, trace.nanosUntilDue()));
        state.compareAndSet(ASLEEP, QUIET);
        return sleeps;
    }

    private boolean isAllIdle() {
        return scheduler.idle.count() >= scheduler.maxProcs();
    }

    private void round() {
        CoarseClock.advance();
        shortage.review(); // First, since a full heap ends the round at any allocation.
        LongWork longWork = scheduler.longWork;
        sampleHeap();
        pollSockets(scheduler.options.responsive() ? REST_NANOS : LONGEST_SLEEP_NANOS);
        scheduler.strays.queueAll(scheduler);
        scheduler.blocked.review(now);
        boolean stuck = false;
        for (Processor processor : scheduler.processors.members().all()) {
            processor.monitor.observe();
            stuck |= processor.monitor.isStuck();
        }
        // A wait for a class initializer looks like any blocking call.
        boolean locksAreWanted =
                longWork.queued() > 0 && (scheduler.lockHolders.review(now) || scheduler.blocked.count() > 0);
        scheduler.preempted.review(now, locksAreWanted);
        preemptor.review(now);
        if (!stuck) heartbeat.incrementAndGet();
        if (!longWork.isActive()) scheduler.lockHolders.clear();
        else if (!prompt) becomePrompt();
        scheduler.setup.review(now);
        if (scheduler.options.responsive()) reviewGlobalQueue();
        useIdleProcessors();
        if (now - updatedAt >= UPDATE_NANOS) {
            updatedAt = now;
            scheduler.maxProcs.update();
        }
    }

    /** Jobs now hold the cores, and every due timer waits for this thread to get one. */
    private void becomePrompt() {
        scheduler.setup.request(LateLinker.KERNEL_SLICES);
        prompt = KernelSlice.isLinked();
        if (prompt) KernelSlice.set(0, KernelSlice.SHORTEST_NANOS);
    }

    private void sampleHeap() {
        if (!scheduler.options.responsive()) return;
        Runtime runtime = Runtime.getRuntime();
        heapAtLastRound = heapUsed;
        long total = runtime.totalMemory();
        long free = runtime.freeMemory();
        if (total == runtime.totalMemory()) heapUsed = total - free; // Or a change of size would pass for a collection.
        if (heapUsed != heapAtLastRound) scheduler.longWork.sampleHeap(heapUsed, runtime.maxMemory());
    }

    /** Every 61st slice is too seldom for work from outside, when slices are long or the Ps' own work never ends. */
    private void reviewGlobalQueue() {
        GlobalQueue global = scheduler.global;
        globalWaitNanos += elapsed;
        if (global.isEmpty() || global.served() >= globalQuota) {
            globalQuota = global.served() + Math.min(global.size(), GLOBAL_QUOTA);
            globalWaitNanos = 0;
        } else if (globalWaitNanos >= GLOBAL_PATIENCE_NANOS) {
            global.markOverdue(Math.min(global.size(), RunQueue.CAPACITY));
        }
        if (!global.isEmpty()) returnWithin(GLOBAL_PATIENCE_NANOS);
    }

    /** N4. */
    private void pollSockets(long period) {
        if (now - polledAt < period) return;
        polledAt = now;
        scheduler.sockets.poll();
    }

    /** Makes up for the wake-ups that Ms leave out on purpose: see {@link HandOffHint} and Machine.owesWake. */
    private void useIdleProcessors() {
        IdleSet idle = scheduler.idle;
        if (idle.count() > 0 && !isAllIdle()) returnWithin(ALERT_SLEEP_NANOS);
        IdleWatcher watcher = scheduler.watcher;
        if (idle.count() > 0) watcher.interruptIfLaterThan(scheduler.processors.earliestTimer());
        if (!idle.wantsWaking()) return;
        if (scheduler.hasSharedWork() || (!watcher.isPresent() && watcher.isNeeded()) || isWorkStranded()) {
            idle.wakeOne();
        }
    }

    private boolean isWorkStranded() {
        for (Processor processor : scheduler.processors.members().all()) {
            Machine machine = processor.machine;
            if (machine == null || processor.queue.isEmpty()) continue;
            if (processor.queue.size() > 0 || WorkStealer.keepsRunning(machine)) return true;
        }
        return false;
    }
}
