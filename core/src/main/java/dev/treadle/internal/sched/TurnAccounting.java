package dev.treadle.internal.sched;

import dev.treadle.internal.account.Account;
import dev.treadle.internal.account.CpuMeter;
import dev.treadle.internal.account.Group;
import dev.treadle.internal.jdk.Allocations;
import dev.treadle.internal.jdk.VirtualThreads;
import org.jspecify.annotations.Nullable;

/** Charges one M's turns to the accounts of their goroutines, and notes which groups they serve. It belongs to that M. */
final class TurnAccounting {
    final CpuMeter cpuMeter;

    private final Machine machine;
    private long allocatedBeforeTurn;
    private long lastGroupTurn;

    TurnAccounting(Machine machine, CpuMeter cpuMeter) {
        this.machine = machine;
        this.cpuMeter = cpuMeter;
    }

    void open(Account account) {
        account.isNewcomer = false;
        account.endWait();
        cpuMeter.switchTo(account);
    }

    /** A wait for a P begins now, unless the goroutine waits for something else first, whose end then moves it on. */
    void close(Account account, int jdkState) {
        cpuMeter.switchTo(null);
        if (VirtualThreads.isTerminated(jdkState)) account.setGroup(null);
        else account.beginWait();
    }

    /** The policy has given the coming turn to a group. */
    void noteAdmission() {
        allocatedBeforeTurn = Allocations.of(machine);
    }

    /** Returns about how many bytes the present turn has allocated, while the Ps are divided between groups. */
    long allocatedInTurn() {
        return machine.admitted ? Math.max(Allocations.of(machine) - allocatedBeforeTurn, 0) : 0;
    }

    /** The present turn serves this group. */
    void noteGroup(@Nullable Group group) {
        Processor own = machine.processor;
        if (group == null || own == null) return;
        long word = machine.lease.word();
        own.noteGroup(group, Lease.turnsBetween(lastGroupTurn, word) > 1);
        lastGroupTurn = word;
    }
}
