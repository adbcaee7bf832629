package dev.treadle.internal.sched;

import static dev.treadle.internal.policy.Policy.SLICE_NANOS;

import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sysmon.Suspension;
import org.jspecify.annotations.Nullable;

/**
 * Sysmon's view of one P: finds the goroutine that computes (M4), and takes the P from one that is blocked (M5).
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

    private final SchedulerCore scheduler;
    private final Processor processor;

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

    ProcessorMonitor(SchedulerCore scheduler, Processor processor) {
        this.scheduler = scheduler;
        this.processor = processor;
    }

    /** Tells whether its M has long been in the scheduler's own code, perhaps waiting for a thread that is suspended. */
    boolean isStuck() {
        return heldNanos >= STUCK_NANOS;
    }

    void observe() {
        Machine holder = processor.machine;
        ThreadProbe probe = holder == null ? null : holder.probe;
        if (holder == null || probe == null) {
            heldNanos = holder == null ? 0 : heldNanos + scheduler.sysmon.elapsed();
            machine = null;
            return;
        }
        if (rounds < ESTIMATED_ROUNDS && ++rounds == ESTIMATED_ROUNDS) scheduler.setup.request(LateLinker.CPU_CLOCK);
        long word = holder.lease.word();
        boolean lent = holder.lends(processor, word);
        Suspension suspension = holder.suspension;
        if (lent && suspension != null && suspension.isStopped()) {
            heldNanos = 0;
            machine = null; // It has been granted the P, and is about to be resumed.
            return;
        }
        if (holder.hasShortSlice && holder.equals(machine)) {
            probe.setSlice(KernelSlice.USUAL); // It works now, and others must be able to get its core.
            holder.hasShortSlice = false;
        }
        measure(holder, word, probe.cpuNanos());
        long allocated = holder.allocationMeter.read(word);
        if (allocated > 0 && Lease.phase(word) == Lease.LONG) scheduler.longWork.charge(holder, word, allocated);
        heldNanos = lent ? 0 : heldNanos + scheduler.sysmon.elapsed();
        if (cpu - cpuAtTick >= SLICE_NANOS) processor.expiredTick = tick;
        if (!lent) return;
        if (isBlocked(holder, probe)) {
            if (!mayStayInCall()) handOff(holder, word);
        } else if (Lease.phase(word) == Lease.LENT) {
            timeTurn(holder, word);
        }
    }

    private void timeTurn(Machine holder, long word) {
        // Under Go's policy a chain of wake-ups shares a slice (Q6). The other must not take its last link for a job.
        boolean sharesSlice = !scheduler.options.responsive();
        if (sharesSlice && cpu - Math.min(cpuAtTick, cpuAtTurn) >= SLICE_NANOS) holder.lease.requestYield(word);
        long left = scheduler.longWork.thresholdNanos() - (cpu - cpuAtTurn);
        if (left > 0) {
            if (cpu > cpuAtTurn) scheduler.sysmon.returnWithin(Math.max(left, STILL_NANOS));
        } else if (scheduler.idle.count() == 0) {
            scheduler.longWork.begin(holder, processor, word, cpu - cpuAtTurn, holder.allocationMeter.sinceTurnBegan());
        }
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
            boolean slow = !sameMachine || Lease.turnsBetween(turn, word) * SLOW_TURN_NANOS < elapsed;
            if (slow && Lease.phase(word) == Lease.LENT)
                scheduler.sysmon.returnWithin(scheduler.longWork.thresholdNanos() / 2);
            turn = Lease.turn(word);
            cpuAtTurn = cpuNow;
            turnNanos = 0;
            stillNanos = -1;
            heldNanos = 0;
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
            return mostlyIdle && !scheduler.preempted.isCrowded() && probe.isAsleep(0);
        }
        scheduler.sysmon.returnWithin(Math.max(STILL_NANOS, stillNanos / 2));
        return stillNanos >= patience() && probe.isAsleep(stillNanos) && probe.cpuNanos() == cpu;
    }

    /** Goroutines that come back from short calls and compute on keep their threads, and must not multiply freely. */
    private long patience() {
        PreemptedMachines preempted = scheduler.preempted;
        if (!preempted.isCrowded()) return STILL_NANOS;
        // The portable probe is fooled by a wait for a CPU, which grows with the number of busy threads.
        return Bootstrap.isPortable() ? SLICE_NANOS * Math.max(preempted.detached(), 1) : SLICE_NANOS;
    }

    /** The exception in M5. */
    private boolean mayStayInCall() {
        boolean othersFree = scheduler.idle.count() > 0 || scheduler.idle.spinning() > 0;
        return othersFree && processor.queue.isEmpty() && turnNanos < SLICE_NANOS;
    }

    private void handOff(Machine holder, long word) {
        if (!scheduler.longWork.block(holder, processor, word)) return;
        scheduler.blocked.watch(holder, word);
        scheduler.handOffs.incrementAndGet();
        machine = null;
        scheduler.sysmon.noteRetake();
        scheduler.handOff(processor);
    }
}
