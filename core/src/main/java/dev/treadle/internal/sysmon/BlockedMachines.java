package dev.treadle.internal.sysmon;

import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.policy.Policy;
import dev.treadle.internal.sched.Lease;
import dev.treadle.internal.sched.Machine;
import java.util.ArrayList;

/**
 * The Ms whose P sysmon has taken during a blocking call. Nothing says when such a call returns, so sysmon keeps watching
 * their CPU time: one that computes must wait for a P again. Only sysmon uses this class.
 */
final class BlockedMachines {
    /** Bounds a round at about 200 µs, however many threads are blocked. */
    private static final int MOST_PER_REVIEW = 256;

    private static final int FEW = 32;

    private static final long PERIOD_NANOS = Policy.SLICE_NANOS;
    /** Most calls are short, and what comes back from one runs unchecked until it is seen. */
    private static final long FIRST_PERIOD_NANOS = 2_000_000;

    private static final long COMPUTING_NANOS = 1_000_000;

    private final Sysmon sysmon;
    private final ArrayList<Call> calls = new ArrayList<>();
    private int cursor;
    private long reviewedAt;
    private long lastCallAt;

    /** One M's present or last call. */
    static final class Call {
        private final Machine machine;
        private boolean listed;
        private long word;
        private boolean measured;
        private long cpuNanos;

        Call(Machine machine) {
            this.machine = machine;
        }
    }

    BlockedMachines(Sysmon sysmon) {
        this.sysmon = sysmon;
    }

    /** Some of them may have returned. */
    int count() {
        return calls.size();
    }

    void watch(Machine machine, long word) {
        Call call = MachineRecord.of(machine).call;
        call.word = Lease.turn(word) | Lease.BLOCKED;
        call.measured = false;
        lastCallAt = sysmon.now();
        try {
            if (!call.listed) call.listed = calls.add(call);
        } catch (OutOfMemoryError e) {
            // The P must still be handed on. The goroutine goes unwatched for the rest of its turn.
        }
    }

    void review(long now) {
        long period = now - lastCallAt < PERIOD_NANOS && calls.size() < FEW ? FIRST_PERIOD_NANOS : PERIOD_NANOS;
        if (!calls.isEmpty()) sysmon.returnWithin(period);
        if (now - reviewedAt < period) return;
        reviewedAt = now;
        for (int left = Math.min(calls.size(), MOST_PER_REVIEW); left > 0; left--) {
            if (cursor >= calls.size()) cursor = 0;
            Call call = calls.get(cursor);
            if (call.machine.lease().word() == call.word && !hasReturned(call)) {
                cursor++;
            } else {
                call.listed = false;
                calls.set(cursor, calls.getLast());
                calls.removeLast();
            }
        }
    }

    private boolean hasReturned(Call call) {
        ThreadProbe probe = MachineRecord.of(call.machine).probe();
        if (probe == null) return false;
        long before = call.cpuNanos;
        call.cpuNanos = probe.cpuNanos();
        boolean computes = call.measured && call.cpuNanos - before >= COMPUTING_NANOS;
        call.measured = true;
        return computes && sysmon.preempted.add(call.machine, null, call.word, true);
    }
}
