package dev.treadle.internal.sched;

import dev.treadle.internal.poll.Netpoller;
import dev.treadle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one M without a P that waits for the earliest timer and for sockets, on behalf of the idle Ps (N2, N3). While jobs
 * hold every P it watches for those too, and borrows one when there is work, which is quicker than a round of sysmon's.
 *
 * <p>The danger is a timer armed just as the watcher picks its deadline. The watcher first shows itself, with no
 * deadline, and then reads the heaps; whoever arms a timer writes its heap and then looks for the watcher.
 */
final class IdleWatcher {
    private final SchedulerCore scheduler;
    private final AtomicReference<@Nullable Machine> watching = new AtomicReference<>();

    // Written by the watching M.
    private volatile long until = Clock.NEVER;
    private volatile @Nullable Netpoller blockedIn;
    // Set by anyone, cleared by the watching M.
    private volatile boolean interrupted;

    IdleWatcher(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    boolean isPresent() {
        return watching.get() != null;
    }

    /** Tells whether there is anything to watch for. */
    boolean isNeeded() {
        return scheduler.sockets.hasWaiters() || scheduler.processors.earliestTimer() != Clock.NEVER;
    }

    /**
     * Blocks the calling M until a timer is due, a socket is ready or it is interrupted, and then has it take an idle P.
     * Returns false at once if no watcher is needed, or there is one, and afterwards if there was work and no P for it.
     */
    boolean watch(Machine machine) {
        if (!isNeeded()) return false;
        if (!watching.compareAndSet(null, machine)) {
            interruptIfLaterThan(scheduler.processors.earliestTimer());
            return false;
        }
        interrupted = false;
        Netpoller poller = scheduler.sockets.poller();
        blockedIn = poller; // Pairs with interrupt(), which sets the flag and then reads this.
        boolean served = true;
        try {
            long deadline = scheduler.processors.earliestTimer();
            until = deadline;
            block(poller, deadline);
            // The results are read from the watcher's buffer, so before anyone else can be the watcher.
            boolean hasWork = !interrupted || !scheduler.global.isEmpty();
            if (!machine.acquireIdle() && hasWork) served = borrow(machine);
            if (poller != null) machine.wakeReady(poller);
        } finally {
            until = Clock.NEVER;
            watching.set(null);
        }
        // An M may have idled its P since the try above, and left the watch to this one.
        return machine.processor != null || machine.acquireIdle() || served;
    }

    private boolean borrow(Machine machine) {
        scheduler.longWork.timersNeglected = true;
        Processor borrowed = scheduler.sysmon.preemptor.borrow();
        if (borrowed != null) machine.take(borrowed);
        return borrowed != null;
    }

    private void block(@Nullable Netpoller poller, long deadline) {
        while (!interrupted && !scheduler.lifecycle.isStopped()) {
            long left = deadline - Clock.now();
            if (left <= 0) return;
            if (poller == null) {
                Thread.interrupted(); // It would end every park at once.
                LockSupport.parkNanos(this, left);
            } else if (poller.block(left)) {
                return;
            }
        }
    }

    /** N3. Sees to it that an idle P will learn of this deadline. */
    void cover(long deadline) {
        if (isPresent()) interruptIfLaterThan(deadline);
        else scheduler.idle.wakeOne();
    }

    void interruptIfLaterThan(long deadline) {
        if (deadline < until) interrupt();
    }

    void interrupt() {
        Machine machine = watching.get();
        if (machine == null) return;
        interrupted = true;
        Netpoller poller = blockedIn;
        if (poller == null) LockSupport.unpark(machine);
        else poller.interrupt();
    }
}
