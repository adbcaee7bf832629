package dev.treadle.internal.sysmon;

import static dev.treadle.internal.policy.Policy.SLICE_NANOS;

import dev.treadle.internal.config.Portable;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.sched.Cause;
import dev.treadle.internal.sched.Lease;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SystemMonitor.View;
import org.jspecify.annotations.Nullable;

/**
 * Sysmon's view of one P: finds the goroutine that computes, and takes the P from one that is blocked.
 *
 * <p>Turns are measured in the M's CPU time. By the wall clock, a throttled or paused thread would look like a busy or a
 * blocked one, and threads would multiply just when the CPU is short. Only sysmon uses this class.
 */
final class ProcessorMonitor {
    /** About the cost of a new thread, so a shorter call is not worth a hand-off. */
    private static final long STILL_NANOS = 200_000;
    /** Where turns take this long on average, one may well turn out long, and sysmon looks often. */
    private static final long SLOW_TURN_NANOS = 200_000;
    /** An M is between turns for microseconds, unless it waits for a lock. */
    private static final long STUCK_NANOS = 100_000_000;
    /** A program that keeps Ms busy for fewer rounds does without the real CPU clock. */
    private static final int ESTIMATED_ROUNDS = 100;

    private final Sysmon sysmon;
    private final View view;

    private @Nullable Machine machine;
    private long cpu;
    private int rounds;

    private int tick;
    private long cpuAtTick;

    private long turn;
    private long cpuAtTurn;
    private long turnNanos;
    /** For how long the CPU time has stood still, or -1 if it moved in the last round. */
    private long stillNanos;

    private long heldNanos;

    ProcessorMonitor(Sysmon sysmon, View view) {
        this.sysmon = sysmon;
        this.view = view;
    }

    /** Tells whether its M has long been in the scheduler's own code, perhaps waiting for a thread that is suspended. */
    boolean isStuck() {
        return heldNanos >= STUCK_NANOS;
    }

    void observe(Processor processor) {
        Machine holder = processor.machine();
        ThreadProbe probe = holder == null ? null : MachineRecord.of(holder).probe();
        if (holder == null || probe == null) {
            heldNanos = holder == null ? 0 : heldNanos + sysmon.elapsed();
            machine = null;
            return;
        }
        if (rounds < ESTIMATED_ROUNDS && ++rounds == ESTIMATED_ROUNDS) sysmon.linker.request(LateLinker.CPU_CLOCK);
        long word = holder.lease().word();
        boolean lent = holder.lends(processor, word);
        MachineRecord record = MachineRecord.of(holder);
        Suspension suspension = record.suspension();
        if (lent && suspension != null && suspension.isStopped()) {
            heldNanos = 0;
            machine = null; // It has been granted the P, and is about to be resumed.
            return;
        }
        if (holder.equals(machine)) record.restoreKernelSlice();
        measure(processor, holder, word, probe.cpuNanos());
        long allocated = record.allocations.read(word);
        if (allocated > 0 && Lease.phase(word) == Lease.LONG) sysmon.policy.charge(holder, word, allocated);
        heldNanos = lent ? 0 : heldNanos + sysmon.elapsed();
        if (cpu - cpuAtTick >= SLICE_NANOS) processor.expireSlice(tick);
        if (!lent) return;
        if (isBlocked(holder, probe)) {
            if (!mayStayInCall(processor)) handOff(processor, holder, word);
        } else if (Lease.phase(word) == Lease.LENT) {
            timeTurn(processor, holder, word);
        }
    }

    private void timeTurn(Processor processor, Machine holder, long word) {
        // Under Go's policy a chain of wake-ups shares a slice. Under the responsive one, its last link must not pass
        // for a job.
        boolean sharesSlice = !view.scheduler().options().responsive();
        if (sharesSlice && cpu - Math.min(cpuAtTick, cpuAtTurn) >= SLICE_NANOS) {
            holder.counters().preemptedFor = Cause.SLICE_OVER;
            holder.lease().requestYield(word);
        }
        long left = view.groups().thresholdNanos(processor) - (cpu - cpuAtTurn);
        if (left > 0) {
            if (cpu > cpuAtTurn) sysmon.returnWithin(Math.max(left, STILL_NANOS));
        } else if (view.idle().count() == 0) {
            view.retaker()
                    .beginJob(
                            holder,
                            processor,
                            word,
                            cpu - cpuAtTurn,
                            MachineRecord.of(holder).allocations.sinceTurnBegan());
        }
    }

    private void measure(Processor processor, Machine holder, long word, long cpuNow) {
        boolean sameMachine = holder.equals(machine);
        long elapsed = sysmon.elapsed();
        if (!sameMachine || tick != processor.schedTick()) {
            tick = processor.schedTick();
            cpuAtTick = cpuNow;
        }
        if (sameMachine && turn == Lease.turn(word)) {
            turnNanos += elapsed;
            stillNanos = cpuNow != cpu ? -1 : stillNanos < 0 ? Math.min(elapsed, STILL_NANOS) : stillNanos + elapsed;
        } else {
            boolean slow = !sameMachine || Lease.turnsBetween(turn, word) * SLOW_TURN_NANOS < elapsed;
            if (slow && Lease.phase(word) == Lease.LENT)
                sysmon.returnWithin(view.groups().thresholdNanos(processor) / 2);
            turn = Lease.turn(word);
            cpuAtTurn = cpuNow;
            turnNanos = 0;
            stillNanos = -1;
            heldNanos = 0;
        }
        // Calls of a few milliseconds each would slip between slow rounds, so an M that idles gets a second look.
        boolean idles = sameMachine && elapsed > Sysmon.ALERT_SLEEP_NANOS && 2 * (cpuNow - cpu) < elapsed;
        if (idles && view.wakeups().hasWorkFor(processor)) sysmon.returnWithin(STILL_NANOS);
        machine = holder;
        cpu = cpuNow;
    }

    private boolean isBlocked(Machine holder, ThreadProbe probe) {
        Routine routine = holder.routine();
        if (routine == null) return false;
        if (VirtualThreads.isParkedOnCarrier(VirtualThreads.state(routine.thread()))) return true;
        if (stillNanos < 0) {
            // One short call after another.
            boolean mostlyIdle = turnNanos >= SLICE_NANOS && 2 * (cpu - cpuAtTurn) < turnNanos;
            return mostlyIdle && !sysmon.preempted.isCrowded() && probe.isAsleep(0);
        }
        sysmon.returnWithin(Math.max(STILL_NANOS, stillNanos / 2));
        return stillNanos >= patience() && probe.isAsleep(stillNanos) && probe.cpuNanos() == cpu;
    }

    /** Goroutines that come back from short calls and compute on keep their threads, and must not multiply freely. */
    private long patience() {
        PreemptedMachines preempted = sysmon.preempted;
        if (!preempted.isCrowded()) return STILL_NANOS;
        // The portable probe is fooled by a wait for a CPU, which grows with the number of busy threads.
        return Portable.PROBE.isOn() ? SLICE_NANOS * Math.max(preempted.detached(), 1) : SLICE_NANOS;
    }

    /** As in Go, a short call keeps its P while nothing waits for it, and another P is free for new work. */
    private boolean mayStayInCall(Processor processor) {
        boolean othersFree = view.idle().count() > 0 || view.idle().spinning() > 0;
        return othersFree && processor.queue().isEmpty() && turnNanos < SLICE_NANOS;
    }

    private void handOff(Processor processor, Machine holder, long word) {
        if (!view.retaker().block(holder, processor, word)) return;
        sysmon.blocked.watch(holder, word);
        machine = null;
        sysmon.noteRetake();
        view.wakeups().handOff(processor);
    }
}
