package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.timer.CoarseClock;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One M's run of one goroutine: lending it the P, queueing what it wakes, and putting it where it belongs afterwards.
 * Fields belong to the M, and to the goroutine mounted on it, unless they say otherwise.
 */
final class Turn {
    /** Why the goroutine is calling {@link Thread#yield}. */
    enum Yield {
        /** By its own wish, or for want of a P after a blocking call: to the global queue (Q4, Y2). */
        PLAIN,
        PREEMPTED,
        /** To let the heir of a mutex run: to its own ring (X4). */
        LOCAL
    }

    static final int MOST_ANSWERED = 1 << 10;

    private final Machine machine;
    private final SchedulerCore scheduler;
    private final Lease lease;
    final Registry.Cursor registry;

    Yield yielding = Yield.PLAIN;
    /** How often the goroutine that is locked to this M has locked itself (L1). */
    int lockDepth;
    /** That goroutine. Diagnostics read it racily. */
    @Nullable
    Routine locked;

    /** Whether the last turn was long work. */
    boolean wasLong;

    /** The last turn that tried to yield, which sysmon reads, and when it may try again if it is still here. */
    volatile long noticedTurn;

    long retryAt;

    /** Whether the goroutine is in a check, deciding whether to yield. */
    boolean deciding;

    Turn(Machine machine) {
        this.machine = machine;
        this.scheduler = machine.scheduler;
        this.lease = machine.lease;
        this.registry = scheduler.registry.newCursor();
    }

    /** Runs a G that this M owns, on the P that it holds. Returns false if the G has this M locked to it. */
    boolean run(Routine routine) {
        int answered = routine.requests();
        Thread thread = routine.thread();
        LongJob job = routine.job;
        if (job != null) job.machine = machine;
        machine.routine = routine;
        if (routine.registryPage == null && scheduler.lifecycle.isClosable()) {
            VarHandle.fullFence(); // Either shutdownNow() finds the G on this M, or this M sees the flag.
            if (scheduler.lifecycle.isAborting()) routine.abort();
        }
        Observer observer = Observers.current;
        if (observer != null) observer.running(machine, routine);
        lease.beginTurn(job == null ? Lease.LENT : Lease.LONG);
        boolean repaired = false;
        try {
            routine.step();
        } catch (Throwable e) {
            repaired = VirtualThreads.repairAfterFailedStep(thread);
        }
        int state = VirtualThreads.state(thread);
        if (!lease.claim()) reclaim(routine, state);
        boolean unlocked = routine.lockedTo == null;
        observer = Observers.current;
        if (observer != null) observer.stopped(machine, routine, state);
        settle(routine, state, answered, repaired);
        if (machine.processor == null) findProcessor(unlocked);
        return unlocked;
    }

    /** The turn was long work, or has lost its P. A job outlasts it only if it has yielded for the responsive policy. */
    private void reclaim(Routine routine, int state) {
        scheduler.longWork.reclaim(machine, routine);
        LongJob job = routine.job;
        if (job == null) return;
        wasLong = true;
        boolean preempted = VirtualThreads.isYielded(state) && yielding == Yield.PREEMPTED;
        if (!preempted || !scheduler.options.responsive()) scheduler.longWork.end(job);
    }

    private void settle(Routine routine, int state, int answered, boolean repaired) {
        if (VirtualThreads.isTerminated(state)) {
            // The G is never released, so a late request queues nothing.
            machine.routine = null;
            Registry.remove(routine);
            machine.tally.countFinish();
            return;
        }
        if (routine.registryPage == null) registry.add(routine);
        VarHandle.storeStoreFence(); // It is always in one of the two places.
        machine.routine = null;
        Yield reason = yielding;
        if (reason != Yield.PLAIN) yielding = Yield.PLAIN;
        if (VirtualThreads.isYielded(state)) {
            // Each yield is a request. One keeps the G; the rest must go before their count can wrap round to zero.
            if (answered > MOST_ANSWERED) routine.release(answered - 1);
            requeueYielded(routine, reason);
            return;
        }
        routine.waitingSince = CoarseClock.now();
        if (scheduler.longWork.isActive()) scheduler.lockHolders.noteIfWaiting(routine, state);
        // Woken while it was parking, it goes on at once and keeps its slice (G4).
        if ((repaired || !routine.release(answered)) && !offer(routine, false)) scheduler.global.push(routine);
    }

    private void requeueYielded(Routine routine, Yield reason) {
        Processor own = machine.processor;
        machine.owesWake = true;
        if (reason == Yield.PREEMPTED) {
            scheduler.preemptions.incrementAndGet();
            if (own != null) endSliceOfPreempted(own);
        }
        LongJob job = routine.job;
        if (job != null) scheduler.longWork.requeue(job);
        else if (reason == Yield.LOCAL && own != null) own.queue.push(routine);
        else scheduler.global.push(routine);
    }

    /** Runnext has no slice left to inherit, and must not get a new one ahead of the ring. */
    private static void endSliceOfPreempted(Processor own) {
        own.schedTick++;
        Routine next = own.queue.pollNext();
        if (next != null) own.queue.push(next);
    }

    /** Y2, for a G that came back without a P. If none is idle, the busy ones will find whatever it queued. */
    private void findProcessor(boolean mayRunOthers) {
        machine.owesWake = true;
        if (mayRunOthers) machine.acquireIdle();
        else scheduler.wakeIfNeeded();
    }

    /** Y2, inside a goroutine that has come back from a blocking call: goes on with an idle P, if there is one. */
    boolean tryResume(Routine routine) {
        Processor free = scheduler.idle.acquire();
        if (free == null) return false;
        scheduler.longWork.reclaim(machine, routine);
        LongJob job = routine.job;
        if (job != null) scheduler.longWork.end(job);
        // Sysmon may have found it computing since, and it may even have been granted a P.
        boolean granted = machine.processor != null;
        if (granted) scheduler.handOff(free);
        else machine.take(free);
        lease.beginTurn(Lease.LENT);
        return true;
    }

    /** Y1, inside a goroutine: gives the P away before a call that is known to block. */
    void handOff() {
        long word = lease.word();
        Processor own = machine.processor;
        if (own != null && scheduler.longWork.block(machine, own, word)) {
            scheduler.handOffs.incrementAndGet();
            scheduler.handOff(own);
        }
    }

    /**
     * Queues a G on this M's P (Q2), and returns false if it has none, or runs a job, which others should not wait behind.
     *
     * @param woken whether the G has been waiting, and so may be receiving a hand-off
     */
    boolean offer(Routine ready, boolean woken) {
        Processor own = machine.processor;
        if (own == null) return false;
        Routine waker = machine.routine;
        if (waker == null) {
            if (machine.polling) own.queue.push(ready);
            else own.queue.pushNext(ready);
            machine.owesWake = true;
            return true;
        }
        if (!lease.isLent()) return false;
        if (own.queue.offerNext(ready)) {
            // No claim is needed. Whoever takes the P looks at runnext afterwards, and we look at the lease afterwards.
            if (!lease.isLent()) return !own.queue.takeNext(ready);
            announce(waker, woken);
            return true;
        }
        if (!StackGuard.suffices() || !lease.claim()) return false;
        boolean little = woken && HandOffHint.areBrief(ready, own.queue.peekNext(), own.queue);
        own.queue.pushNext(ready);
        lease.resume();
        announce(waker, little);
        return true;
    }

    /** W1. Queueing has just passed a full fence. */
    private void announce(Routine waker, boolean little) {
        IdleSet idle = scheduler.idle;
        if (!little) {
            idle.wakeOne();
        } else if (!HandOffHint.blocksSoon(waker) && idle.wantsWaking()) {
            if (machine.equals(Thread.currentThread())) {
                machine.owesWake = true; // The waker has unmounted already.
            } else {
                HandOffHint.credit(waker);
                idle.wakeOne();
            }
        }
    }

    /** Returns the P, if the running goroutine still has it. */
    @Nullable
    Processor lentProcessor() {
        return Lease.lends(lease.word()) ? machine.processor : null;
    }
}
