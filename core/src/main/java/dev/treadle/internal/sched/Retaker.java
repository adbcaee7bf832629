package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.account.Account;
import dev.treadle.internal.jdk.Stacks.JvmLocks;
import dev.treadle.internal.sched.Observer.Absence;
import dev.treadle.internal.timer.CoarseClock;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Takes Ps from goroutines that are still mounted, and grants them Ps again: the moves of a {@link Lease} that are not its
 * M's own. Sysmon decides on most of them.
 *
 * <p>A job waits for a P in one of two ways. If it has yielded, it is a G like any other, which the policy owns. If its P
 * was taken, its M still owns it, and is suspended, or runs on detached. It is served by <i>granting</i> a P to that M.
 *
 * <p><b>The race</b> is a detached goroutine that ends its turn just as it is granted a P, or a running one just as its P is
 * taken. So each move is made under the policy's lock, with the job's change of queue and the request to the suspender.
 * An M whose claim fails takes that lock too, and learns there whether it has a P. Each caller passes the lease's word
 * that it saw, and nothing happens if the turn has moved on since.
 */
public final class Retaker {
    private final LongWork work;
    private final GlobalQueue<Routine> global;

    private final AtomicLong handOffs = new AtomicLong();
    private final AtomicLong preemptions = new AtomicLong();
    private final AtomicLong detaches = new AtomicLong();

    Retaker(LongWork work, GlobalQueue<Routine> global) {
        this.work = work;
        this.global = global;
    }

    /** Makes a job of the turn that the caller saw. It keeps its P. */
    public void beginJob(Machine machine, Processor processor, long word, long ranNanos, long footprint) {
        Routine routine = machine.routine;
        if (routine == null) return;
        var job = new LongJob(routine);
        work.lock.lock();
        try {
            if (!change(machine, processor, word, Lease.LONG)) return;
            work.begin(job, machine, processor, ranNanos, footprint);
            work.endShortTurn(processor, false);
            work.policy.run(job);
            // Until its M has had this lock, nobody else owns the queue, and the job adds nothing to it.
            processor.spill(Cause.LONG_WORK);
        } finally {
            work.lock.unlock();
        }
    }

    /**
     * Takes the P from a turn that is in a blocking call. The caller then owns it.
     *
     * @param processor null for a turn that is detached
     */
    public boolean block(Machine machine, @Nullable Processor processor, long word) {
        work.lock.lock();
        try {
            if (!change(machine, processor, word, Lease.BLOCKED)) return false;
            noteLoss(machine, processor, Absence.BLOCKED);
            machine.watch().release();
            LongJob job = machine.job();
            if (job != null) work.policy.leave(job);
        } finally {
            work.lock.unlock();
        }
        if (processor != null) handOffs.incrementAndGet();
        return true;
    }

    /**
     * Has a turn wait for a P as a job, on its M. The caller then owns the P.
     *
     * @param processor null for a turn that has come back from a blocking call
     * @param footprint what it has allocated, if it is not a job yet
     * @param suspends false to let it run on, detached
     */
    public boolean preempt(
            Machine machine, @Nullable Processor processor, long word, long footprint, boolean suspends) {
        Routine routine = machine.routine;
        if (routine == null) return false;
        LongJob fresh = Lease.phase(word) == Lease.LONG ? null : new LongJob(routine);
        work.lock.lock();
        try {
            if (!change(machine, processor, word, Lease.DETACHED)) return false;
            if (routine.job == null && fresh != null)
                work.begin(fresh, machine, processor, work.policy.thresholdNanos(), footprint);
            noteLoss(machine, processor, suspends ? Absence.SUSPENDED : Absence.DETACHED);
            if (processor != null) processor.lender = suspends ? null : machine;
            LongJob job = Objects.requireNonNull(routine.job);
            job.yields = false;
            job.ticket = global.served() + global.size();
            work.policy.await(job);
            if (suspends) requestStop(machine);
            return true;
        } finally {
            work.lock.unlock();
        }
    }

    /** Asks, or asks again, for the suspension of a detached turn. */
    public void suspend(Machine machine, long word) {
        work.lock.lock();
        try {
            if (machine.lease.word() == word) requestStop(machine);
        } finally {
            work.lock.unlock();
        }
    }

    /** Tells the observers whether a detached turn has stopped. */
    public void reportSuspension(Machine machine, long word, boolean stopped) {
        work.lock.lock();
        try {
            if (machine.lease.word() == word) observe(machine, null, stopped ? Absence.SUSPENDED : Absence.DETACHED);
        } finally {
            work.lock.unlock();
        }
    }

    /**
     * Gives a P that the caller owns to a job that waits on its M, and tells whether it has.
     *
     * @param chosen that M, or null for the job that is next
     */
    public boolean grant(Processor processor, @Nullable Machine chosen) {
        work.lock.lock();
        try {
            if (chosen != null && Lease.phase(chosen.lease.word()) != Lease.DETACHED) return false;
            LongJob job = chosen == null ? work.policy.next() : chosen.job();
            Machine mounted = job == null ? null : job.machine;
            if (job == null || mounted == null) return false;
            processor.spill(Cause.LONG_WORK);
            handOver(processor, job, mounted);
            return true;
        } finally {
            work.lock.unlock();
        }
    }

    /**
     * For an M between turns. Returns the job, the held G or the group's short work that is next, or null. If that is a job which is mounted
     * already, its M now has the P, and the caller has none.
     *
     * @param heldFirst whether a held goroutine goes first, if the policy lets one start
     */
    @Nullable
    Routine takeLongWork(Machine caller, Processor own, boolean heldFirst) {
        work.lock.lock();
        try {
            Routine ofGroup = work.nextOfGroups(own);
            if (ofGroup != null) return ofGroup;
            LongJob job = heldFirst && work.policy.releasesHeld() ? null : work.policy.next();
            stopLender(own, job);
            if (job == null) return work.groups.isOn() ? null : work.ungrouped.startHeld();
            own.spill(Cause.LONG_WORK);
            Machine mounted = job.machine;
            if (mounted == null) {
                run(job);
                return job.routine;
            }
            caller.processor = null;
            Observers.processorPassed(own, Cause.LONG_WORK);
            handOver(own, job, mounted);
            return null;
        } finally {
            work.lock.unlock();
        }
    }

    /**
     * Ends the turn of an M whose claim has failed, and tells whether it was a job's. Afterwards the M's P is null unless it
     * really has one.
     *
     * @param jobGoesOn whether the M will give the job back to the policy
     */
    boolean reclaim(Machine machine, Routine routine, boolean jobGoesOn) {
        work.lock.lock();
        try {
            if (Lease.phase(machine.lease.word()) != Lease.LONG) machine.processor = null;
            machine.lease.reset();
            if (routine.account != null) routine.account.endWait();
            machine.watch().release();
            LongJob job = routine.job;
            if (job == null) return false;
            job.machine = null;
            work.policy.leave(job);
            if (!jobGoesOn) {
                routine.job = null;
                work.policy.end(job);
            }
            return true;
        } finally {
            work.lock.unlock();
        }
    }

    @GuardedBy("work.lock")
    private boolean change(Machine machine, @Nullable Processor processor, long word, int phase) {
        return (processor == null || machine.lends(processor, word)) && machine.lease.change(word, phase);
    }

    @GuardedBy("work.lock")
    private void handOver(Processor processor, LongJob job, Machine mounted) {
        Observers.granted(mounted, job.routine, processor);
        Account account = job.routine.account;
        if (account != null) account.endWait();
        // One that has begun to yield will wait again at once, with the locks that it has just reported.
        if (mounted.hasNoticedRequest(mounted.lease.word())) work.policy.run(job);
        else run(job);
        processor.beginGrantedSlice();
        processor.setMachine(mounted);
        mounted.processor = processor;
        mounted.lease.grant();
        mounted.watch().release();
    }

    @GuardedBy("work.lock")
    private void run(LongJob job) {
        job.locks = JvmLocks.NONE;
        work.policy.run(job);
    }

    /** If the P goes to other long work, the M that it was taken from must leave its core, and should do so first. */
    @GuardedBy("work.lock")
    private void stopLender(Processor processor, @Nullable LongJob next) {
        Machine lender = processor.lender;
        processor.lender = null;
        if (lender == null || (next != null && lender.equals(next.machine))) return;
        if (Lease.phase(lender.lease.word()) == Lease.DETACHED) requestStop(lender);
    }

    @GuardedBy("work.lock")
    private void requestStop(Machine machine) {
        Routine routine = machine.routine;
        if (routine != null) machine.watch().requestStop(routine.thread());
    }

    @GuardedBy("work.lock")
    private void noteLoss(Machine machine, @Nullable Processor taken, Absence absence) {
        machine.counters.lostProcessorAt = CoarseClock.now();
        if (taken != null) work.endShortTurn(taken, absence == Absence.BLOCKED);
        Account account = machine.routine == null ? null : machine.routine.account;
        if (account != null && absence == Absence.BLOCKED) account.endWait();
        else if (account != null) account.beginWait();
        observe(machine, taken, absence);
    }

    @GuardedBy("work.lock")
    private void observe(Machine machine, @Nullable Processor taken, Absence absence) {
        Routine routine = machine.routine;
        if (routine != null) Observers.absent(machine, routine, taken, absence);
    }

    // The totals. Only the caller knows whether a goroutine that has lost its P will be stopped, so it counts those.

    public void countPreemption() {
        preemptions.incrementAndGet();
    }

    public void countDetach() {
        detaches.incrementAndGet();
    }

    public long handOffs() {
        return handOffs.get();
    }

    public long preemptions() {
        return preemptions.get();
    }

    public long detaches() {
        return detaches.get();
    }
}
