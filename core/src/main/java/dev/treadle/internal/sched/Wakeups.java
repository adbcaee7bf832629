package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.Timer;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Where a runnable goroutine or a new timer goes, and which M is woken for it: the producer's side of {@link IdleSet}'s
 * protocol. Each method publishes the work first, and looks for an idle P second.
 */
public final class Wakeups {
    private final SchedulerCore scheduler;
    private final GlobalQueue<Routine> global;
    private final IdleSet<Processor> idle;
    private final ProcessorSet processors;
    private final IdleWatcher watcher;
    private final LongWork longWork;
    private final PendingWakeups<Routine> pending = new PendingWakeups<>();

    Wakeups(SchedulerCore scheduler) {
        this.scheduler = scheduler;
        this.global = scheduler.global;
        this.idle = scheduler.idle;
        this.processors = scheduler.processors;
        this.watcher = scheduler.watcher;
        this.longWork = scheduler.longWork;
    }

    /**
     * Queues a G that the caller owns: on the caller's P if it has one, or else globally.
     *
     * @param woken whether the G has been waiting, and so may be receiving a hand-off
     */
    void ready(Routine routine, boolean woken) {
        if (routine.account != null) routine.account.beginWait();
        Machine machine = scheduler.ownMachine();
        if (machine != null && offer(machine, routine, woken)) return;
        if (!StackGuard.suffices()) {
            pending.add(routine);
            return;
        }
        global.push(routine);
        idle.wakeOne();
        // What a job wakes can wait for sysmon's round, or a producer would be preempted for each item.
        if (longWork.holdsEveryProcessor() && (machine == null || machine.routine == null))
            scheduler.monitor.makeRoom();
    }

    /** Queues a G on the calling M's P. Returns false if it has none, or runs a job, which others should not wait behind. */
    boolean offer(Machine machine, Routine ready, boolean woken) {
        Processor own = machine.processor;
        if (own == null) return false;
        Routine waker = machine.routine;
        if (waker == null) {
            if (own.wakesToRing) own.ownQueue().push(ready);
            else own.ownQueue().pushNext(ready);
            machine.deferWake();
            return true;
        }
        Lease lease = machine.lease;
        if (!lease.isLent()) return false;
        if (own.offerNext(ready)) {
            // No claim is needed. Whoever takes the P looks at runnext afterwards, and we look at the lease afterwards.
            if (!lease.isLent()) return !own.queue().takeNext(ready);
            announce(machine, waker, woken);
            return true;
        }
        if (!StackGuard.suffices() || !lease.claim()) return false;
        boolean mayStayHere = woken && HandOffHint.areBrief(ready, own.queue().peekNext(), own.queue());
        own.ownQueue().pushNext(ready);
        lease.resume();
        announce(machine, waker, mayStayHere);
        return true;
    }

    /** Wakes an M for what a goroutine has just queued with a full fence, unless {@link HandOffHint} says not to. */
    private void announce(Machine machine, Routine waker, boolean mayStayHere) {
        if (!mayStayHere) {
            idle.wakeOne();
        } else if (!HandOffHint.blocksSoon(waker) && idle.wantsWaking()) {
            if (machine.equals(Thread.currentThread())) {
                machine.deferWake(); // The waker has unmounted already.
            } else {
                HandOffHint.credit(waker);
                idle.wakeOne();
            }
        }
    }

    /** Makes up for {@link Machine#deferWake}: the M stays busy, so another must see to the rest of its work and timers. */
    void wakeForLeftovers(@Nullable Processor own) {
        VarHandle.fullFence(); // A push to the ring has none. Pairs with IdleSet.releaseAndRecheck().
        if (idle.count() == 0) return;
        if (hasSharedWork() || (own != null && !own.queue().isEmpty())) {
            idle.wakeOne();
            return;
        }
        long deadline = processors.earliestTimer();
        if (deadline == Clock.NEVER) return;
        // Sysmon is in time for a distant deadline, so a socket's timeout does not wake a thread for each request.
        if (deadline - Clock.now() < 2 * SystemMonitor.LONGEST_SLEEP_NANOS) cover(deadline);
        else watcher.interruptIfLaterThan(deadline);
    }

    /** Arms a timer on the caller's P, or on the first if it has none. */
    void addTimer(Timer timer) {
        Machine machine = scheduler.ownMachine();
        Processor own = machine == null ? null : machine.processor;
        if (own == null || !own.timers().add(timer))
            processors.all()[0].timers().add(timer);
        if (machine != null && machine.equals(Thread.currentThread())) {
            machine.deferWake(); // It is between goroutines, and may well become the watcher itself.
        } else if (idle.count() > 0) {
            cover(timer.deadline());
        }
    }

    /** Sees to it that an idle P will learn of this deadline. */
    private void cover(long deadline) {
        if (watcher.isPresent()) watcher.interruptIfLaterThan(deadline);
        else idle.wakeOne();
    }

    /** Gives a P that the caller owns and cannot use to another M if there is work, and otherwise idles it. */
    public void handOff(Processor processor) {
        scheduler.groups.leave(processor);
        processor.setMachine(null);
        if (!processor.queue().isEmpty() || hasSharedWork()) {
            if (scheduler.machines.start(processor, false)) return;
            processor.spill(Cause.NO_THREAD); // Nobody would look in an idle P's queue.
        }
        idle.release(processor);
        wakeIfNeeded();
    }

    /** For a thread that has idled a P or left work behind, and will not look for work itself. */
    public void wakeIfNeeded() {
        if (idle.count() == 0) return;
        if (hasWork()) idle.wakeOne();
        else if (watcher.isNeeded()) cover(processors.earliestTimer());
    }

    /** Sysmon only. Queues the Gs whose wakers were out of stack. */
    public void queuePending() {
        for (Routine routine = pending.poll(); routine != null; routine = pending.poll()) ready(routine, false);
    }

    /** Tells whether there is work that any P may take without stealing. */
    public boolean hasSharedWork() {
        return !global.isEmpty() || longWork.queued() > 0;
    }

    public boolean hasWork() {
        return hasSharedWork() || processors.hasQueuedWork();
    }

    /** Tells whether a goroutine or a due timer waits for this P. */
    public boolean hasWorkFor(Processor processor) {
        return hasSharedWork()
                || !processor.queue().isEmpty()
                || processor.timers().earliest() <= Clock.now();
    }
}
