package dev.treadle.internal.sysmon;

import dev.treadle.internal.sched.Cause;
import dev.treadle.internal.sched.Lease;
import dev.treadle.internal.sched.LongJob;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.SystemMonitor.View;
import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the policy's verdicts on running jobs, each round of sysmon's. A job is asked to yield. Unless it is likely to,
 * its P is taken at once, and its M is suspended afterwards, so that the work which wanted the P waits for neither.
 */
final class Preemptor {
    /** An M that has not answered after this long has most likely lost its core to another thread. */
    private static final long ANSWER_NANOS = 450_000;
    /** A goroutine that uses Treadle's calls much reaches one this soon, and then frees its thread. */
    private static final long CHECK_NANOS = 10_000;
    /** The pace while only jobs run, and only the clock or a wake-up can change anything. */
    private static final long CALM_NANOS = 2_000_000;

    private static final int WAITERS_PER_PROCESSOR = 4;

    /** Jobs make way for each other at least this often, however far behind the suspender is. */
    private static final long BACKLOG_NANOS = 100_000_000;

    private static final long ROTATION_NANOS = 20_000_000;

    /** Who a P is taken for. */
    enum Heir {
        SHORT_WORK,
        /** A job that has its own M. */
        MOUNTED,
        /** A job that has yielded, or a held goroutine. */
        UNMOUNTED
    }

    private final Sysmon sysmon;
    private final View view;
    private boolean waitedBefore;
    private boolean idleBefore;
    private boolean stalled;
    private long swappedAt;
    private long rotatedAt;
    private int rotations;

    /** Whether sysmon is about to return anyway. Read by wakers. */
    private volatile boolean imminent;

    Preemptor(Sysmon sysmon, View view) {
        this.sysmon = sysmon;
        this.view = view;
    }

    /**
     * Anyone, for short work that has just come. Returns a job's P, if the policy and the limits plainly allow it, and otherwise
     * leaves it to sysmon. The P is most likely granted back before sysmon sees the job's M, and would suspend that.
     */
    @Nullable
    Processor borrow() {
        if (!view.longWork().holdsEveryProcessor() || sysmon.equals(Thread.currentThread())) return null;
        LongJob job = sysmon.policy.victim(true);
        Machine machine = job == null ? null : job.machine();
        if (job == null || machine == null) return null;
        long word = machine.lease().word();
        Processor processor = machine.processor();
        if (Lease.phase(word) != Lease.LONG || processor == null) return null;
        machine.counters().preemptedFor = Cause.SHORT_WORK;
        if (job.yields()) {
            machine.lease().requestYield(word);
            return null;
        }
        if (!sysmon.preempted.hasAmpleRoom()) {
            hurry();
            return null;
        }
        if (!view.retaker().preempt(machine, processor, word, 0, false)) return null;
        sysmon.preempted.report(machine);
        if (sysmon.preempted.canSuspend()) view.retaker().countPreemption();
        else view.retaker().countDetach();
        return processor;
    }

    /** Anyone, having queued work globally while jobs hold every P. */
    void makeRoom() {
        Processor borrowed = view.machines().hasIdle() ? borrow() : null;
        if (borrowed != null) view.wakeups().handOff(borrowed);
        else hurry();
    }

    /** A preemption by sysmon takes some 100 µs of CPU, so they are spaced. */
    private void hurry() {
        if (!imminent && !sysmon.equals(Thread.currentThread())) sysmon.wakeNow();
    }

    void review(long now) {
        imminent = false; // Before the look at the queues, which a waker writes before it reads this.
        if (!view.longWork().isActive()) {
            waitedBefore = false;
            return;
        }
        boolean watched = view.watcher().isPresent();
        int serving = 0;
        boolean waits = !view.global().isEmpty();
        for (Processor processor : view.processors().all()) {
            Machine machine = processor.machine();
            boolean runsJob = machine != null && Lease.phase(machine.lease().word()) == Lease.LONG;
            if (!runsJob) serving++;
            long due = processor.timers().earliest();
            if (runsJob && due <= now) view.longWork().noteNeglectedTimers();
            waits |= due <= (runsJob && !watched ? now : now - ANSWER_NANOS)
                    || processor.queue().size() > 0;
            if (!waits && machine != null && processor.queue().peekNext() != null) waits = machine.keepsRunning();
        }
        if (view.idle().count() > 0) {
            waits = false;
            if (view.longWork().queued() > 0 && (idleBefore || !view.machines().canStart())) grantIdleProcessor();
        } else if (!waits || (serving > 0 && !waitedBefore) || !preemptForShortWork()) {
            if (!preemptForGroup()) preemptForLongWork(now);
        }
        if (stalled) rotate(now);
        boolean newlyWaits = waits && !waitedBefore;
        waitedBefore = waits;
        idleBefore = view.idle().wantsWaking() && view.longWork().queued() > 0;
        if (view.longWork().queued() > 0) sysmon.returnWithin(sysmon.policy.nanosUntilTurnEnds());
        sysmon.returnWithin(serving > 0 ? Sysmon.ALERT_SLEEP_NANOS : CALM_NANOS);
        if (newlyWaits
                || (!watched
                        && view.longWork().holdsEveryProcessor()
                        && view.sockets().hasWaiters())) sysmon.returnWithin(ANSWER_NANOS);
    }

    private boolean preemptForShortWork() {
        boolean any = false;
        for (int wanted = 1 + view.global().size() / WAITERS_PER_PROCESSOR; wanted > 0; wanted--) {
            LongJob victim = sysmon.policy.victim(true);
            if (victim == null) break;
            any = true;
            if (!preempt(victim, Heir.SHORT_WORK)) break;
        }
        if (any) {
            imminent = true;
            sysmon.returnWithin(0);
        }
        return any;
    }

    private boolean preemptForGroup() {
        if (view.longWork().queuedByGroup() == 0) return false;
        LongJob victim = view.groups().hasUrgent() ? sysmon.policy.victim(true) : sysmon.policy.victimForGroup();
        if (victim == null) return false;
        sysmon.returnWithin(ANSWER_NANOS);
        return preempt(victim, Heir.SHORT_WORK);
    }

    /** After a P has gone to another M, the policy names the same need until that M has acted. */
    private void preemptForLongWork(long now) {
        boolean patient = now - swappedAt < BACKLOG_NANOS;
        for (int left = view.processors().count(); left > 0; left--) {
            LongJob victim = view.longWork().releasesHeld() ? sysmon.policy.victim(true) : null;
            Heir heir = Heir.UNMOUNTED;
            if (victim == null) {
                victim = sysmon.policy.victim(false);
                if (victim == null) return;
                if (sysmon.policy.isNextMounted()) heir = Heir.MOUNTED;
            }
            // Jobs that can never be suspended must not keep others from starting.
            if (patient && sysmon.preempted.isBacklogged(heir == Heir.MOUNTED)) return;
            swappedAt = now;
            sysmon.returnWithin(ANSWER_NANOS);
            if (!preempt(victim, heir) || heir != Heir.MOUNTED) return;
        }
    }

    /** Returns whether the job has lost its P by now. */
    private boolean preempt(LongJob job, Heir heir) {
        Machine machine = job.machine();
        if (machine == null) return false;
        long word = machine.lease().word();
        Processor processor = machine.processor();
        if (Lease.phase(word) != Lease.LONG || processor == null || !job.routine.equals(machine.routine()))
            return false;
        machine.counters().preemptedFor = heir == Heir.SHORT_WORK ? Cause.SHORT_WORK : Cause.LONG_WORK;
        boolean askedBefore = machine.lease().isRequested(word);
        machine.lease().requestYield(word);
        if (!askedBefore && (job.yields() || (!job.preemptedBefore && answersAtOnce(machine, word)))) return false;
        // One mounted job in place of another needs no thread, and leaves as many waiting.
        boolean fits = heir == Heir.MOUNTED
                ? sysmon.preempted.maySwap(job)
                : sysmon.preempted.hasRoomFor(job, heir == Heir.SHORT_WORK, askedBefore)
                        && view.machines().canStart();
        if (!fits) {
            sysmon.policy.spare(job);
            stalled = true;
            return false;
        }
        job.preemptedBefore = true;
        if (!sysmon.preempted.add(machine, processor, word, heir == Heir.SHORT_WORK)) return false;
        if (heir != Heir.MOUNTED || !view.retaker().grant(processor, null))
            view.wakeups().handOff(processor);
        return true;
    }

    /**
     * What the policy wants next needs a thread, and there is none. A job that runs may be spinning for one that is suspended,
     * so those take turns all the same.
     */
    private void rotate(long now) {
        stalled = false;
        if (now - rotatedAt < ROTATION_NANOS) return;
        rotatedAt = now;
        Machine heir = sysmon.preempted.longestWaiting();
        Processor[] all = view.processors().all();
        Processor processor = all[Math.floorMod(rotations++, all.length)];
        Machine machine = processor.machine();
        LongJob job = machine == null ? null : machine.job();
        if (heir == null || machine == null || job == null || !sysmon.preempted.maySwap(job)) return;
        machine.counters().preemptedFor = Cause.LONG_WORK;
        long word = machine.lease().word();
        if (Lease.phase(word) != Lease.LONG || !sysmon.preempted.add(machine, processor, word, false)) return;
        if (!view.retaker().grant(processor, heir)) view.wakeups().handOff(processor);
    }

    private static boolean answersAtOnce(Machine machine, long word) {
        for (long end = Clock.now() + CHECK_NANOS; Clock.now() < end; Thread.onSpinWait()) {
            if (machine.hasNoticedRequest(word)) return true;
        }
        return false;
    }

    /** No M is to be had, or has come, to find the waiting jobs. But those that are mounted have their own. */
    private void grantIdleProcessor() {
        Processor free = view.idle().acquire();
        if (free == null || view.retaker().grant(free, null)) return;
        Machine waiting = sysmon.preempted.longestWaiting();
        if (waiting != null && view.retaker().grant(free, waiting)) return;
        view.idle().release(free);
        view.wakeups().wakeIfNeeded();
    }
}
