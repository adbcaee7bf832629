package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.ThreadProbe;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The goroutines whose P was taken, and that still have their M. Nothing says when a blocking call returns, so sysmon
 * keeps watching their CPU time: one that computes counts toward the cap, and is signalled to get a P again.
 */
final class Absentees {
    private static final int DETACHED_PER_PROCESSOR = 8;
    /** Bounds a round at about 200 µs, however many threads are blocked. */
    private static final int BLOCKED_PER_REVIEW = 256;

    private final SchedulerCore scheduler;
    private final Queue<Absence> detached = new ConcurrentLinkedQueue<>();
    private final Queue<Absence> blocked = new ConcurrentLinkedQueue<>();
    private final AtomicInteger detachedCount = new AtomicInteger();
    private final AtomicInteger blockedCount = new AtomicInteger();
    // Sysmon only.
    private long measuredAt;

    /** One turn without a P. */
    static final class Absence {
        private final Machine machine;
        private long word;
        private long cpuNanos = -1;

        Absence(Machine machine) {
            this.machine = machine;
        }
    }

    Absentees(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    int detached() {
        return detachedCount.get();
    }

    boolean hasRoom() {
        return detached() < cap();
    }

    boolean isOverCap() {
        return detached() > cap();
    }

    private int cap() {
        return scheduler.options.maxDetached().orElse(DETACHED_PER_PROCESSOR * scheduler.maxProcs());
    }

    /** Takes the P of the turn that the caller saw, and tells whether that worked. */
    boolean take(Machine machine, long word, int phase) {
        if (!machine.lease.change(word, phase)) return false;
        try {
            var absence = new Absence(machine);
            absence.word = Lease.turn(word) | phase;
            add(absence);
        } catch (OutOfMemoryError e) {
            // The P must still be handed on. The goroutine goes unwatched for the rest of its turn.
        }
        return true;
    }

    /** Sysmon only, each round. */
    void review() {
        long now = scheduler.sysmon.now();
        boolean measures = now - measuredAt >= ProcessorMonitor.SLICE_NANOS;
        int blockedToSee = Math.min(blockedCount.get(), BLOCKED_PER_REVIEW);
        review(detached, detachedCount, detached(), measures);
        if (!measures) return;
        measuredAt = now;
        review(blocked, blockedCount, blockedToSee, true);
        if (detached() > 0) scheduler.sysmon.returnWithin(Sysmon.ALERT_SLEEP_NANOS);
    }

    private void review(Queue<Absence> queue, AtomicInteger count, int limit, boolean measures) {
        for (int i = 0; i < limit; i++) {
            Absence absence = queue.poll();
            if (absence == null) return;
            count.decrementAndGet();
            if (absence.machine.lease.word() == absence.word && (!measures || reclassify(absence))) add(absence);
        }
    }

    /** Returns false if the absence has just ended. */
    private boolean reclassify(Absence absence) {
        ThreadProbe probe = absence.machine.probe;
        if (probe == null) return true;
        long before = absence.cpuNanos;
        absence.cpuNanos = probe.cpuNanos();
        long used = absence.cpuNanos - before;
        int phase = Lease.phase(absence.word);
        if (before < 0) return true;
        if (phase == Lease.BLOCKED && used >= ProcessorMonitor.SLICE_NANOS / 10) {
            phase = Lease.DETACHED;
        } else if (phase == Lease.DETACHED && used == 0 && probe.isAsleep(ProcessorMonitor.SLICE_NANOS)) {
            phase = Lease.BLOCKED;
        } else {
            return true;
        }
        boolean changed = absence.machine.lease.change(absence.word, phase);
        if (changed) TraceHooks.reclassified(absence.machine, phase);
        absence.word = Lease.turn(absence.word) | phase;
        return changed;
    }

    private void add(Absence absence) {
        boolean computes = Lease.phase(absence.word) == Lease.DETACHED;
        (computes ? detached : blocked).add(absence);
        (computes ? detachedCount : blockedCount).incrementAndGet();
    }
}
