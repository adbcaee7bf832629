package dev.treadle.internal.sysmon;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.Stacks.JvmLocks;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.policy.Policy;
import dev.treadle.internal.sched.Lease;
import dev.treadle.internal.sched.LongJob;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.SystemMonitor.View;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The Ms whose goroutine computes and has lost its P. Each is <i>suspended</i>, or else <i>detached</i>: it runs on, sliced
 * by the kernel. Sysmon keeps their number within the limits, and tries again to suspend those that run. Only sysmon uses
 * this class, except where a method says so.
 */
final class PreemptedMachines {
    /** Each costs a thread. Past this a job keeps its P, and starves other work as it would on the JDK. */
    static final int LIMIT = 1024;

    // More detached for each P would starve the thread that sets suspension up. Short work is worth more of that.
    private static final int FEW_PER_PROCESSOR = 8;
    private static final int FEW_FOR_LONG_WORK = 2;
    /** Jobs that allocate also starve the compiler and fill the heap. Tuned on the parse benchmark. */
    private static final int FEW_THAT_GROW = 1;

    // For how long Ms must have been detached before suspension is worth its set-up, which takes a tenth of a second.
    private static final long NEEDED_NANOS = 10_000_000;
    /** Without the agent, suspension turns on JVMTI's notices, which slow every switch from then on. */
    private static final long NEEDED_WITHOUT_AGENT_NANOS = 100_000_000;

    /**
     * Most short work is over by then. The kernel gives it the job's core meanwhile, which is cheaper than a suspension, and
     * leaves the job on that core.
     */
    private static final long GRACE_NANOS = 300_000;

    private static final long FIRST_RETRY_NANOS = 500_000;
    private static final long LAST_RETRY_NANOS = 16_000_000;
    /** In a row, and of jobs that did not yield either. One that resists suspension for a moment is no cause to warn. */
    private static final int REFUSALS_TO_WARN = 20;

    private static final long RESISTS_NANOS = 100_000_000;

    /** Reading a stack costs up to a millisecond, so with no sign of a waiter it is done seldom, and for long stops only. */
    private static final long INSPECTION_NANOS = 20_000_000;

    private final Sysmon sysmon;
    private final View view;
    private final ArrayList<Entry> entries = new ArrayList<>(FEW_PER_PROCESSOR); // Or it would ignore ensureCapacity.
    private final boolean suspends;
    private final OptionalInt maxDetached;

    private int detached;
    private int stopping;
    private int retrying;
    private int backFromCalls;
    private long detachedNanos;
    private long inspectedAt;
    private int refusals;
    private boolean warned;

    private final AtomicReference<@Nullable Entry> newestReport = new AtomicReference<>();
    private volatile boolean ampleRoom;

    /** One M's present or last wait for a P. */
    static final class Entry {
        private final Machine machine;
        private final AtomicBoolean reported = new AtomicBoolean();
        private @Nullable Entry olderReport;
        private boolean listed;
        private long word;
        private long since;
        private boolean fromCall;
        /** What the counts say of it, and unless it is late, a trace. */
        private boolean suspended;

        /** Whether a trace has been told that it runs on, although it is still to be suspended. */
        private boolean late;

        private long retryAt;
        private long retryNanos;
        private boolean inspected;
        private long cpuNanos;
        private long measuredAt;

        Entry(Machine machine) {
            this.machine = machine;
        }
    }

    PreemptedMachines(Sysmon sysmon, View view) {
        this.sysmon = sysmon;
        this.view = view;
        this.maxDetached = view.scheduler().options().maxDetached();
        this.suspends = view.scheduler().options().settings().suspends();
    }

    int detached() {
        return detached;
    }

    /**
     * Tells whether the suspender is behind. A thread stops only once the kernel runs it, so the more are detached, the longer
     * each takes, and further preemptions would feed that.
     */
    boolean isBacklogged(boolean countsRetries) {
        return (countsRetries ? stopping : stopping - retrying)
                > view.processors().count() / 4;
    }

    /** Returns the one that has waited longest, as of the last review. */
    @Nullable
    Machine longestWaiting() {
        Entry longest = null;
        for (int i = 0; i < entries.size(); i++) {
            if (longest == null || entries.get(i).since < longest.since) longest = entries.get(i);
        }
        return longest == null ? null : longest.machine;
    }

    /** Tells whether so many run on, or have come back from calls, that taking more Ps would multiply threads. */
    boolean isCrowded() {
        int few = maxDetached.orElse(FEW_PER_PROCESSOR * view.processors().count());
        return Math.max(detached, backFromCalls) > few;
    }

    /** Tells whether this job may lose its P, and has suspension set up if that is what it takes. */
    boolean hasRoomFor(LongJob job, boolean forShortWork, boolean askedBefore) {
        int limit = Math.max(LIMIT, maxDetached.orElse(0));
        int mostDetached = mostDetached(forShortWork);
        if (entries.size() < limit && (detached < mostDetached || suspenderFor(job) != null)) {
            refusals = 0;
            return true;
        }
        if (awaitsSuspension()) sysmon.linker.request(LateLinker.SUSPENSION);
        else if (askedBefore && ++refusals >= REFUSALS_TO_WARN)
            warn(job, entries.size() < limit ? mostDetached + " detached" : limit + " suspended or detached");
        return false;
    }

    private int mostDetached(boolean forShortWork) {
        int most = maxDetached.orElse(LIMIT);
        if (!awaitsSuspension()) return most;
        int few = view.longWork().jobsGrow() ? FEW_THAT_GROW : forShortWork ? FEW_PER_PROCESSOR : FEW_FOR_LONG_WORK;
        return Math.min(most, few * view.processors().count());
    }

    /** Tells whether this job may change places with one that waits on its M, which adds no thread. */
    boolean maySwap(LongJob job) {
        return detached < maxDetached.orElse(Integer.MAX_VALUE)
                || suspenderFor(job) != null
                || detached == entries.size();
    }

    /**
     * Has the turn that the caller saw wait for a P, and tells whether it does.
     *
     * @param processor its P, which the caller then owns, or null if it has come back from a blocking call
     * @param briefly whether it may well get a P back before suspending it would pay
     */
    boolean add(Machine machine, @Nullable Processor processor, long word, boolean briefly) {
        entries.ensureCapacity(entries.size() + 1);
        MachineRecord record = MachineRecord.of(machine);
        boolean able = suspenderFor(machine.job()) != null;
        boolean hasRoom = detached < maxDetached.orElse(Integer.MAX_VALUE);
        boolean stops = able && !(briefly && hasRoom);
        if (stops) record.prepareSuspension();
        long footprint = processor == null ? record.allocations.sinceTurnBegan() : 0;
        if (!view.retaker().preempt(machine, processor, word, footprint, stops)) return false;
        if (processor == null) view.idle().wakeOne();
        else if (able) view.retaker().countPreemption();
        else view.retaker().countDetach();
        watch(machine, word, stops).fromCall = processor == null;
        if (!stops) detached++;
        sysmon.returnWithin(GRACE_NANOS);
        return true;
    }

    private Entry watch(Machine machine, long word, boolean suspended) {
        Entry entry = MachineRecord.of(machine).preemption;
        long now = sysmon.now();
        entry.word = Lease.turn(word) | Lease.DETACHED;
        entry.since = now;
        entry.fromCall = false;
        entry.suspended = suspended;
        entry.late = false;
        entry.retryNanos = FIRST_RETRY_NANOS;
        entry.retryAt = now + GRACE_NANOS;
        entry.inspected = false;
        entry.measuredAt = now;
        entry.cpuNanos = -1;
        if (!entry.listed) entry.listed = entries.add(entry);
        return entry;
    }

    /** Each round. */
    void review(long now, boolean locksAreWanted) {
        takeReports();
        detached = 0;
        stopping = 0;
        retrying = 0;
        backFromCalls = 0;
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            if (entry.machine.lease().word() == entry.word) {
                review(entry, now, locksAreWanted);
            } else {
                entry.listed = false;
                entries.set(i, entries.getLast());
                entries.removeLast();
            }
        }
        if (awaitsSuspension()) weighNeed();
        int processors = view.processors().count();
        boolean ample = entries.size() + processors <= LIMIT && detached + processors <= mostDetached(true);
        if (ampleRoom != ample) ampleRoom = ample;
    }

    /** Anyone, having detached an M. */
    void report(Machine machine) {
        Entry entry = MachineRecord.of(machine).preemption;
        if (!entry.reported.compareAndSet(false, true)) return;
        do {
            entry.olderReport = newestReport.get();
        } while (!newestReport.compareAndSet(entry.olderReport, entry));
    }

    /** Anyone. Tells whether every P could be taken, as of the last review. */
    boolean hasAmpleRoom() {
        return ampleRoom;
    }

    /** Anyone. */
    boolean canSuspend() {
        return suspends && Suspender.ifReady() != null;
    }

    /** Anyone. Tells whether suspension is not set up yet, and will be if it is needed. */
    boolean awaitsSuspension() {
        return suspends && Suspender.isComing();
    }

    private void takeReports() {
        for (Entry entry = newestReport.get(); entry != null; entry = newestReport.get()) {
            entries.ensureCapacity(entries.size() + 1);
            if (!newestReport.compareAndSet(entry, entry.olderReport)) continue;
            entry.olderReport = null;
            entry.reported.set(false); // Before the look, so that a later preemption is reported again.
            long word = entry.machine.lease().word();
            Suspension suspension = MachineRecord.of(entry.machine).suspension();
            boolean known = entry.listed && entry.word == word && suspension != null && suspension.isRequested();
            if (Lease.phase(word) == Lease.DETACHED && !known) watch(entry.machine, word, false);
        }
    }

    private void weighNeed() {
        boolean agent = JdkPatches.isInstalled();
        boolean needed = detached > (agent ? 0 : view.processors().count())
                || view.longWork().held() > 0;
        if (needed) detachedNanos += sysmon.elapsed();
        else if (!agent) detachedNanos = 0;
        if (detachedNanos >= (agent ? NEEDED_NANOS : NEEDED_WITHOUT_AGENT_NANOS))
            sysmon.linker.request(LateLinker.SUSPENSION);
    }

    private void review(Entry entry, long now, boolean locksAreWanted) {
        Machine machine = entry.machine;
        Suspension suspension = MachineRecord.of(machine).suspension();
        Suspender suspender = suspends ? Suspender.ifReady() : null;
        LongJob job = machine.job();
        if (job == null) return;
        if (entry.fromCall) backFromCalls++;
        if (suspension != null && suspender != null && suspension.isStopped()) {
            show(entry, true);
            job.resistsUntil = 0;
            reviewLocks(entry, job, suspension, suspender, locksAreWanted);
            return;
        }
        entry.inspected = false;
        boolean pending =
                suspension != null && suspender != null && suspension.isRequested() && !suspension.isRefused();
        if (pending) stopping++;
        if (pending && job.resistsUntil != 0) retrying++;
        if (suspension != null && suspension.isRequested() && suspension.isRefused())
            job.resistsUntil = now + RESISTS_NANOS;
        if (!pending && entry.suspended) {
            show(entry, false);
            view.retaker().countDetach();
        }
        if (entry.suspended && !entry.late && now - entry.since >= Policy.SLICE_NANOS) {
            entry.late = true;
            view.retaker().reportSuspension(machine, entry.word, false);
        }
        if (entry.suspended) return;
        detached++;
        if (pending || blocks(entry, now)) return;
        // It was let past the limit only to be suspended.
        if (detached > maxDetached.orElse(Integer.MAX_VALUE)) sysmon.policy.favour(job.routine);
        if (suspender != null && now >= entry.retryAt && view.idle().count() == 0) {
            entry.retryAt = now + entry.retryNanos;
            entry.retryNanos = Math.min(2 * entry.retryNanos, LAST_RETRY_NANOS);
            MachineRecord.of(machine).prepareSuspension();
            view.retaker().suspend(machine, entry.word);
        }
    }

    private void show(Entry entry, boolean suspended) {
        if ((entry.suspended && !entry.late) != suspended)
            view.retaker().reportSuspension(entry.machine, entry.word, suspended);
        entry.late = false;
        entry.suspended = suspended;
    }

    /** Nothing shows who waits for a class initializer, so one that is found always goes first. */
    private void reviewLocks(Entry entry, LongJob job, Suspension suspension, Suspender suspender, boolean wanted) {
        long now = sysmon.now();
        JvmLocks locks = suspension.locks();
        if (locks != null) {
            job.locks = locks;
            if (locks == JvmLocks.INITIALIZER) sysmon.policy.favour(job.routine);
        } else if (!entry.inspected && (wanted || now - Math.max(entry.since, inspectedAt) >= INSPECTION_NANOS)) {
            entry.inspected = true;
            inspectedAt = now;
            suspension.inspect(suspender);
        }
    }

    /** A detached goroutine may go into a blocking call, and then wants no P. */
    private boolean blocks(Entry entry, long now) {
        ThreadProbe probe = MachineRecord.of(entry.machine).probe();
        if (probe == null || now - entry.measuredAt < Policy.SLICE_NANOS) return false;
        long before = entry.cpuNanos;
        entry.cpuNanos = probe.cpuNanos();
        entry.measuredAt = now;
        boolean blocks = entry.cpuNanos == before
                && probe.isAsleep(Policy.SLICE_NANOS)
                && view.retaker().block(entry.machine, null, entry.word);
        if (blocks) sysmon.blocked.watch(entry.machine, entry.word);
        return blocks;
    }

    private @Nullable Suspender suspenderFor(@Nullable LongJob job) {
        return suspends && (job == null || sysmon.now() >= job.resistsUntil) ? Suspender.ifReady() : null;
    }

    private void warn(LongJob job, String limit) {
        Machine holder = job.machine();
        if (warned || holder == null) return;
        var machines = new ArrayList<Machine>();
        machines.add(holder);
        for (int i = 0; i < entries.size(); i++) machines.add(entries.get(i).machine);
        ServiceThread.start(
                view.scheduler().name() + "-warning",
                new Warning(view.scheduler().name(), limit, machines));
        warned = true;
    }

    /** Reads stacks, which waits for their threads, so it is not for sysmon. */
    record Warning(String scheduler, String limit, List<Machine> machines) implements Runnable {
        @Override
        public void run() {
            StandardError.warn(scheduler + " has reached its limit of " + limit + " goroutines"
                    + " (treadle.maxDetached), so those that compute keep their Ps, and other work waits."
                    + CallSites.describe(machines));
        }
    }
}
