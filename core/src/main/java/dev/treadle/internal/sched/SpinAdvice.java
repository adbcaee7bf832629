package dev.treadle.internal.sched;

import java.util.function.BooleanSupplier;

/**
 * Answers the JDK's queues when they ask whether a goroutine would keep others waiting by spinning for its partner.
 *
 * <p>A partner that it has just woken is in its own P's runnext, so it should park. But two that spin on two cores hand over
 * faster than they can switch on one. So an idle P is invited to take the partner, as the JDK's scheduler would.
 */
public final class SpinAdvice implements BooleanSupplier {
    /** Returns true if the caller should park at once. */
    @Override
    public boolean getAsBoolean() {
        Machine machine = Machine.current();
        Routine caller = machine == null ? null : machine.routine;
        if (machine == null || caller == null) return false;
        if (!Parking.hasLocalWork()) return !machine.scheduler.global.isEmpty();
        HandOffHint.noteSpinner(caller);
        return true;
    }
}
