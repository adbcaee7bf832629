package dev.treadle.internal.sysmon;

import dev.treadle.internal.jdk.Allocations;
import dev.treadle.internal.sched.Lease;
import dev.treadle.internal.sched.Machine;

/**
 * Sysmon's estimate of what one M's turns allocate. A turn is charged from the last look before it began, since a job often
 * takes its buffers first of all. Where the JVM has no count for each thread, it is charged with the whole heap's growth.
 */
final class AllocationMeter {
    private final Machine machine;
    private final Sysmon sysmon;
    private long turn;
    private long total;
    private long totalBeforeTurn;

    AllocationMeter(Machine machine, Sysmon sysmon) {
        this.machine = machine;
        this.sysmon = sysmon;
    }

    /** Returns the bytes since the last look. */
    long read(long word) {
        if (turn != Lease.turn(word)) {
            turn = Lease.turn(word);
            totalBeforeTurn = total;
        }
        long before = total;
        long counted = Allocations.of(machine);
        total = counted < 0 ? total + sysmon.heapGrowth() : counted;
        return total - before;
    }

    long sinceTurnBegan() {
        return Math.max(Math.max(Allocations.of(machine), total) - totalBeforeTurn, 0);
    }
}
