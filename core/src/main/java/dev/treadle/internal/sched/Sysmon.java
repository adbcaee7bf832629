package dev.treadle.internal.sched;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.jdk.KernelSlice;
import dev.treadle.internal.timer.Clock;
import java.io.IOException;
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

    private static final int ROUNDS_BEFORE_BACKING_OFF = 50;
    private static final long UPDATE_NANOS = 1_000_000_000;

    private static final int QUIET = 0;
    private static final int STIRRED = 1;
    private static final int ASLEEP = 2;

    private final SchedulerCore scheduler;
    private final SchedTrace trace;
    private final Shortage shortage;
    /** Whether a P has been taken since the last round that found them all idle. */
    private final AtomicInteger state = new AtomicInteger(STIRRED);

    // Sysmon only.
    private long now = Clock.now();
    private long elapsed;
    private long pace = ALERT_SLEEP_NANOS;
    private long nextSleep = ALERT_SLEEP_NANOS;
    private int roundsSinceRetake = ROUNDS_BEFORE_BACKING_OFF;
    private boolean prompt;
    private long polledAt;
    private long updatedAt = now;

    Sysmon(SchedulerCore scheduler) {
        super(Hooks.THREAD_GROUP, null, scheduler.name() + "-sysmon", 0, false);
        this.scheduler = scheduler;
        this.trace = new SchedTrace(scheduler);
        this.shortage = new Shortage(scheduler);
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
                LockSupport.parkNanos(ALERT_SLEEP_NANOS); // A round can be left at any allocation.
            } catch (RuntimeException | Error e) {
                StandardError.warn(getName() + " goes on after " + e);
                LockSupport.parkNanos(UPDATE_NANOS);
            }
        }
    }

    private void pause() {
        Thread.interrupted(); // It would end every park at once.
        long planned = scheduler.spent.isInUse() ? Math.max(nextSleep, REST_NANOS) : nextSleep;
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

    /** M2, but only after a whole round of idleness, or a server would wake sysmon for each request. */
    private boolean trySleepLong() {
        if (!isAllIdle() || scheduler.lifecycle.isClosing()) return false;
        if (state.getAndSet(QUIET) != QUIET || !state.compareAndSet(QUIET, ASLEEP)) return false;
        scheduler.signal.reset();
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
        Ticks.advance();
        shortage.review(); // First, since a full heap ends the round at any allocation.
        scheduler.signal.reset();
        boolean spent = scheduler.spent.review(now);
        pollSockets(spent ? ALERT_SLEEP_NANOS / 2 : LONGEST_SLEEP_NANOS);
        scheduler.strays.queueAll(scheduler);
        scheduler.absentees.review();
        for (Processor processor : scheduler.processors.members().all()) processor.monitor.observe();
        if (spent) {
            if (!prompt) becomePrompt();
            scheduler.lockHolders.review(now);
            long left = scheduler.processors.earliestTimer() - now;
            returnWithin(Math.min(left > 0 ? left : SpentQueue.ANSWER_NANOS, ALERT_SLEEP_NANOS));
        }
        useIdleProcessors();
        if (now - updatedAt >= UPDATE_NANOS) {
            updatedAt = now;
            scheduler.maxProcs.update();
        }
    }

    /** Busy loops now hold the cores, and every due timer waits for this thread to get one. */
    private void becomePrompt() {
        prompt = true;
        if (Hooks.isPortable()) return;
        try {
            ServiceThread.start(getName() + "-setup", KernelSlice.forCurrentThread());
        } catch (IOException | NumberFormatException noProc) {
            // It keeps the usual slices.
        }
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
        Watcher watcher = scheduler.watcher;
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
            if (processor.queue.size() > 0 || Thief.keepsRunning(machine)) return true;
        }
        return false;
    }
}
