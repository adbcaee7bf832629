package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.ThreadProbe;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Sysmon's view of one P: ends slices (M4), and takes the P from a goroutine that is blocked (M5) or will not yield.
 *
 * <p>Slices are measured in the M's CPU time. By the wall clock, a throttled or paused thread would look like a busy or a
 * blocked one, and threads would multiply just when the CPU is short. Only sysmon uses this class.
 */
final class ProcessorMonitor {
    /** As in Go. */
    static final long SLICE_NANOS = 10_000_000;
    /** A woven check comes within microseconds, but its first slow path is deoptimized, which can take a millisecond. */
    private static final long GRACE_NANOS = 2_000_000;
    /** About the cost of a new thread, so a shorter call is not worth a hand-off. */
    private static final long STILL_NANOS = 200_000;

    private final SchedulerCore scheduler;
    private final Processor processor;

    private @Nullable Machine machine;
    private long cpu;

    private int tick;
    private long cpuAtTick;

    private long turn;
    private long cpuAtTurn;
    private long turnNanos;
    /** For how long the CPU time has stood still, or -1 if it moved in the last round. */
    private long stillNanos;
    /** The CPU time at which this turn was first asked to yield, or -1. */
    private long cpuAtRequest;

    private long signalledAt;

    ProcessorMonitor(SchedulerCore scheduler, Processor processor) {
        this.scheduler = scheduler;
        this.processor = processor;
    }

    void observe() {
        Machine holder = processor.machine;
        ThreadProbe probe = holder == null ? null : holder.probe;
        if (holder == null || probe == null) {
            machine = null;
            return;
        }
        long word = holder.lease.word();
        boolean lent = holder.lends(processor, word);
        if (lent) scheduler.spent.oversee(processor, holder, word);
        measure(holder, word, probe.cpuNanos());
        boolean chainExpired = cpu - cpuAtTick >= SLICE_NANOS;
        if (chainExpired) processor.expiredTick = tick;
        if (!lent) return;
        if (isBlocked(holder, probe)) {
            if (!mayStayInCall()) take(holder, word, Lease.BLOCKED);
            return;
        }
        // The responsive policy must not take the last link of a chain for one that computes.
        long used = cpu - (scheduler.options.responsive() ? cpuAtTurn : Math.min(cpuAtTick, cpuAtTurn));
        if (used >= SLICE_NANOS || cpuAtRequest >= 0) holder.lease.requestYield(word);
        else if (cpu > cpuAtTurn) scheduler.sysmon.returnWithin(Math.max(SLICE_NANOS - used, Sysmon.ALERT_SLEEP_NANOS));
        if (holder.lease.isRequested(word)) press(holder, word);
    }

    private void measure(Machine holder, long word, long cpuNow) {
        boolean sameMachine = holder.equals(machine);
        long elapsed = scheduler.sysmon.elapsed();
        if (!sameMachine || tick != processor.schedTick) {
            tick = processor.schedTick;
            cpuAtTick = cpuNow;
        }
        if (sameMachine && turn == Lease.turn(word)) {
            turnNanos += elapsed;
            stillNanos = cpuNow != cpu ? -1 : stillNanos < 0 ? Math.min(elapsed, STILL_NANOS) : stillNanos + elapsed;
        } else {
            turn = Lease.turn(word);
            cpuAtTurn = cpuNow;
            turnNanos = 0;
            stillNanos = -1;
            cpuAtRequest = -1;
        }
        // Calls of a few milliseconds each would slip between slow rounds, so an M that idles gets a second look.
        boolean idles = sameMachine && elapsed > Sysmon.ALERT_SLEEP_NANOS && 2 * (cpuNow - cpu) < elapsed;
        if (idles && scheduler.hasWorkFor(processor)) scheduler.sysmon.returnWithin(STILL_NANOS);
        machine = holder;
        cpu = cpuNow;
    }

    private boolean isBlocked(Machine holder, ThreadProbe probe) {
        Routine routine = holder.routine;
        if (routine == null) return false;
        if (VirtualThreads.isParkedOnCarrier(VirtualThreads.state(routine.thread()))) return true;
        if (stillNanos < 0) {
            // One short call after another.
            boolean mostlyIdle = turnNanos >= SLICE_NANOS && 2 * (cpu - cpuAtTurn) < turnNanos;
            return mostlyIdle && !scheduler.absentees.isOverCap() && probe.isAsleep(0);
        }
        scheduler.sysmon.returnWithin(Math.max(STILL_NANOS, stillNanos / 2));
        return stillNanos >= patience() && probe.isAsleep(stillNanos) && probe.cpuNanos() == cpu;
    }

    /** Goroutines that come back from short calls and compute on are detached too, and must not multiply freely. */
    private long patience() {
        Absentees absentees = scheduler.absentees;
        if (!absentees.isOverCap()) return STILL_NANOS;
        // The portable probe is fooled by a wait for a CPU, which grows with the number of busy threads.
        return Hooks.isPortable() ? SLICE_NANOS * absentees.detached() : SLICE_NANOS;
    }

    /** The exception in M5. */
    private boolean mayStayInCall() {
        boolean othersFree = scheduler.idle.count() > 0 || scheduler.idle.spinning() > 0;
        return othersFree && processor.queue.isEmpty() && turnNanos < SLICE_NANOS;
    }

    /** Follows up a request to yield: signals it, and detaches the goroutine if it does not answer. */
    private void press(Machine holder, long word) {
        long now = scheduler.sysmon.now();
        if (cpuAtRequest < 0) cpuAtRequest = cpu;
        boolean overdue = cpu - cpuAtRequest >= GRACE_NANOS;
        if (overdue && cpu - cpuAtTurn >= (holder.turn.spentSince == Clock.NEVER ? SLICE_NANOS : 0) && mayDetach()) {
            take(holder, word, Lease.DETACHED);
        } else if (!overdue || now - signalledAt >= SLICE_NANOS) {
            signalledAt = now;
            scheduler.sysmon.returnWithin(Sysmon.ALERT_SLEEP_NANOS);
        }
    }

    private boolean mayDetach() {
        return scheduler.idle.count() == 0 && scheduler.absentees.hasRoom() && scheduler.hasWorkFor(processor);
    }

    private void take(Machine holder, long word, int phase) {
        if (!scheduler.absentees.take(holder, word, phase)) return;
        TraceHooks.retaken(processor, holder, phase);
        (phase == Lease.BLOCKED ? scheduler.handOffs : scheduler.detaches).incrementAndGet();
        machine = null;
        scheduler.sysmon.noteRetake();
        scheduler.handOff(processor);
    }
}
