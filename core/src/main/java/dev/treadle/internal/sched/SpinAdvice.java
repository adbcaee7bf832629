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
    /** Enough for a lingering M's next look. */
    private static final long THEFT_NANOS = 3_000;

    /** Returns true if the caller should park at once. */
    @Override
    public boolean getAsBoolean() {
        Machine machine = Machine.current();
        Routine caller = machine == null ? null : machine.routine;
        if (machine == null || caller == null) return false;
        if (!Parking.hasLocalWork()) return machine.stealer.seesWork() || !machine.scheduler.global.isEmpty();
        HandOffHint.noteSpinner(caller);
        machine.stealer.lingering.expectTheft();
        // The M that it was just stolen from is on a core, and looking for work. One that has only been woken may be
        // neither.
        boolean thiefIsNear = machine.stolen;
        machine.stolen = false;
        return !(thiefIsNear && awaitTheft());
    }

    /** Without this wait the caller would always have parked by the time its partner ran, and the two would only swap cores. */
    private static boolean awaitTheft() {
        for (long end = Clock.now() + THEFT_NANOS; Parking.hasLocalWork(); Thread.onSpinWait()) {
            if (Clock.now() > end) return false;
        }
        return true;
    }
}
