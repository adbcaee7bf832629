package dev.treadle.internal.sched;

import dev.treadle.internal.timer.Clock;
import java.util.function.BooleanSupplier;

/**
 * Answers the JDK's queues when they ask whether a goroutine would keep others waiting by spinning for its partner.
 *
 * <p>A partner that it has just woken is in its own P's runnext, so it should park. But two that spin on two cores hand over
 * faster than they can switch on one. So an idle P is invited to take the partner, as the JDK's scheduler would.
 */
public final class SpinAdvice implements BooleanSupplier {
    /** A spinning M may not be on a core yet, and then each try is wasted. Both are tuned on the row jdk-sync. */
    private static final int TURNS_PER_TRY = 7;

    private static final long THEFT_NANOS = 1_000;

    /** Returns true if the caller should park at once. */
    @Override
    public boolean getAsBoolean() {
        Machine machine = Machine.current();
        Routine caller = machine == null ? null : machine.routine;
        if (machine == null || caller == null) return false;
        if (!Parking.hasLocalWork()) return !machine.scheduler.global.isEmpty();
        HandOffHint.noteSpinner(caller);
        boolean tries = Lease.turnsBetween(0, machine.lease.word()) % TURNS_PER_TRY == 0;
        return !(tries && machine.scheduler.idle.spinning() > 0 && awaitTheft());
    }

    /** Without this wait the caller would always have parked by the time its partner ran, and the two would only swap cores. */
    private static boolean awaitTheft() {
        for (long end = Clock.now() + THEFT_NANOS; Parking.hasLocalWork(); Thread.onSpinWait()) {
            if (Clock.now() > end) return false;
        }
        return true;
    }
}
