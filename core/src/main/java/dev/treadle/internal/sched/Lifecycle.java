package dev.treadle.internal.sched;
import dev.treadle.internal.boot.Schedulers;

import dev.treadle.internal.jdk.CarrierWaits;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Counts a scheduler's goroutines, and ends it once it is closing and they have finished.
 *
 * <p>The danger is a goroutine that is accepted just as the count is found to be zero. One that a goroutine starts is
 * covered by its creator. Any other is counted first and checks for closing second, while sysmon does the reverse.
 */
public final class Lifecycle {
    private final SchedulerCore scheduler;
    private final boolean closable;
    private final AtomicLong offered = new AtomicLong();
    private final AtomicLong rejected = new AtomicLong();

    private volatile boolean closing;
    private volatile boolean aborting;
    // Written by sysmon.
    private volatile boolean counting;
    private volatile boolean drained;
    private volatile boolean stopped;

    /** The goroutines that have started, and how many of them have not finished. */
    record Count(long created, long live) {}

    Lifecycle(SchedulerCore scheduler, boolean closable) {
        this.scheduler = scheduler;
        this.closable = closable;
    }

    public long liveGoroutines() {
        return count().live();
    }

    /** Reads ends before beginnings, so it can only err upwards. */
    Count count() {
        long collected = scheduler.registry.collected();
        long refused = rejected.get();
        MachinePool.Totals totals = scheduler.machines.totals();
        long created = totals.started() + offered.get() - refused;
        return new Count(created, created - totals.finished() - collected);
    }

    void admitFromOutside() {
        offered.incrementAndGet();
        if (closing) reject();
    }

    /** Admits until the very end, since a goroutine of a closing scheduler may wait for a timer's function. */
    boolean admitDeferred() {
        offered.incrementAndGet();
        for (int round = 0; counting; round++) CarrierWaits.backOff(round); // It may or may not have seen this one.
        if (!drained) return true;
        rejected.incrementAndGet();
        return false;
    }

    private void reject() {
        rejected.incrementAndGet();
        throw new RejectedExecutionException(
                "Scheduler " + scheduler.name() + " is shut down: only its own goroutines may start more");
    }

    public boolean isClosing() {
        return closing;
    }

    public void shutdown() {
        closing = true;
        scheduler.sysmon.wakeNow();
    }

    /** Also interrupts each goroutine once. Those that have not run yet are interrupted as they start. */
    public void shutdownNow() {
        shutdown();
        aborting = true; // Pairs with the fence in Turn.run().
        scheduler.forEachThatHasRun(Routine::abort);
    }

    /** Returns the thread whose end is the scheduler's. */
    public Thread lastThread() {
        return scheduler.sysmon;
    }

    boolean isClosable() {
        return closable;
    }

    boolean isAborting() {
        return aborting;
    }

    boolean isStopped() {
        return stopped;
    }

    /** Sysmon only. */
    boolean isDrained() {
        if (!closing || liveGoroutines() != 0) return false;
        counting = true;
        try {
            drained = liveGoroutines() == 0;
        } finally {
            counting = false;
        }
        return drained;
    }

    /** Sysmon only, once drained. Ends the Ms, and waits for them before it closes what they poll. */
    @SuppressWarnings("ThreadJoinLoop") // Nobody is told of an interrupt of sysmon.
    void stop() {
        List<Machine> remaining = scheduler.machines.stop();
        stopped = true;
        scheduler.watcher.interrupt();
        for (Machine machine : remaining) LockSupport.unpark(machine);
        for (Machine machine : remaining) {
            while (machine.isAlive()) {
                try {
                    machine.join();
                } catch (InterruptedException e) {
                    // Nothing may cut this short.
                }
            }
        }
        scheduler.sockets.close();
        scheduler.processors.dropTimers();
        Schedulers.forget(scheduler);
    }
}
