package dev.treadle.internal.sched;

import dev.treadle.internal.timer.Clock;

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

    private final SchedulerCore scheduler;
    private final Sysmon sysmon;
    private boolean waitedBefore;

    /** Whether sysmon is about to return anyway. Read by wakers. */
    private volatile boolean imminent;

    Preemptor(SchedulerCore scheduler, Sysmon sysmon) {
        this.scheduler = scheduler;
        this.sysmon = sysmon;
    }

    /** Anyone, having queued work that only a preemption can serve. Each takes some 100 µs of CPU, so they are spaced. */
    void hurry() {
        if (!imminent && !sysmon.equals(Thread.currentThread())) sysmon.wakeNow();
    }

    void review(long now) {
        imminent = false; // Before the look at the queues, which a waker writes before it reads this.
        if (!scheduler.longWork.isActive()) {
            waitedBefore = false;
            return;
        }
        int serving = 0;
        boolean waits = !scheduler.global.isEmpty() || scheduler.longWork.releasesHeld();
        for (Processor processor : scheduler.processors.members().all()) {
            Machine machine = processor.machine;
            boolean runsJob = machine != null && Lease.phase(machine.lease.word()) == Lease.LONG;
            if (!runsJob) serving++;
            long due = processor.timers.earliest();
            if (runsJob && due <= now) scheduler.longWork.timersNeglected = true;
            waits |= due <= (runsJob ? now : now - ANSWER_NANOS) || processor.queue.size() > 0;
            if (!waits && machine != null && processor.queue.peekNext() != null) waits = Thief.keepsRunning(machine);
        }
        if (scheduler.idle.count() > 0) {
            waits = false;
            if (scheduler.longWork.queued() > 0 && !scheduler.machines.canStart()) grantIdleProcessor();
        } else if (!waits || (serving > 0 && !waitedBefore) || !preemptForShortWork()) {
            preemptForLongWork();
        }
        waitedBefore = waits;
        pace(now, serving, waits);
    }

    private void pace(long now, int serving, boolean waits) {
        sysmon.returnWithin(serving > 0 ? Sysmon.ALERT_SLEEP_NANOS : CALM_NANOS);
        if (waits || scheduler.sockets.hasWaiters()) sysmon.returnWithin(ANSWER_NANOS);
        sysmon.returnWithin(scheduler.processors.earliestTimer() - now);
    }

    private boolean preemptForShortWork() {
        boolean any = false;
        for (int wanted = 1 + scheduler.global.size() / WAITERS_PER_PROCESSOR; wanted > 0; wanted--) {
            LongJob victim = scheduler.longWork.victim(true);
            if (victim == null) break;
            any = true;
            if (!preempt(victim, true, false)) break;
        }
        if (any) {
            imminent = true;
            sysmon.returnWithin(0);
        }
        return any;
    }

    /** After a P has gone to another M, the policy names the same need until that M has acted. */
    private void preemptForLongWork() {
        for (int left = scheduler.maxProcs(); left > 0; left--) {
            LongJob victim = scheduler.longWork.victim(false);
            if (victim == null) return;
            boolean mounted = scheduler.longWork.isNextMounted();
            if (!preempt(victim, false, mounted) || !mounted) {
                sysmon.returnWithin(ANSWER_NANOS);
                return;
            }
        }
    }

    /** Returns whether the job has lost its P by now. */
    private boolean preempt(LongJob job, boolean forShortWork, boolean forMountedJob) {
        Machine machine = job.machine;
        if (machine == null) return false;
        long word = machine.lease.word();
        Processor processor = machine.processor;
        if (Lease.phase(word) != Lease.LONG || processor == null || !job.routine.equals(machine.routine)) return false;
        boolean askedBefore = machine.lease.isRequested(word);
        machine.lease.requestYield(word);
        if (!askedBefore && (job.yields || (!job.preemptedBefore && answersAtOnce(machine, word)))) return false;
        // One mounted job in place of another needs no thread, and leaves as many waiting.
        boolean swaps = forMountedJob && scheduler.options.maxDetached().isEmpty();
        if (!swaps && !(scheduler.preempted.hasRoomFor(job) && (forMountedJob || scheduler.machines.canStart()))) {
            scheduler.longWork.spare(job);
            return false;
        }
        job.preemptedBefore = true;
        if (!scheduler.preempted.add(machine, processor, word, forShortWork)) return false;
        if (!forMountedJob || !scheduler.longWork.grantNext(processor, null)) scheduler.handOff(processor);
        return true;
    }

    private static boolean answersAtOnce(Machine machine, long word) {
        for (long end = Clock.now() + CHECK_NANOS; Clock.now() < end; Thread.onSpinWait()) {
            if (machine.turn.noticedTurn == Lease.turn(word)) return true;
        }
        return false;
    }

    /** No M is to be had that would find the waiting jobs, but those that are mounted have their own. */
    private void grantIdleProcessor() {
        Processor free = scheduler.idle.acquire();
        if (free == null || scheduler.longWork.grantNext(free, scheduler.preempted.any())) return;
        scheduler.idle.release(free);
        scheduler.wakeIfNeeded();
    }
}
