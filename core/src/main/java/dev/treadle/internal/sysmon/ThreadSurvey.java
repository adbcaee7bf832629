package dev.treadle.internal.sysmon;

import dev.treadle.internal.config.Portable;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.os.ThreadBudget;
import dev.treadle.internal.os.ThreadLimit;
import dev.treadle.internal.sched.MachinePool;
import dev.treadle.internal.sched.SystemMonitor.View;
import dev.treadle.internal.timer.Clock;

/**
 * Reads the system's limits for a {@link ThreadBudget}, and readies {@link CallSites} for the warning. Both load classes
 * and take locks that a goroutine can hold, so they get a short-lived thread that nobody waits for.
 */
final class ThreadSurvey implements Runnable {
    /** Ample, and to be had even where a large {@code -Xss} has used up the address space. */
    private static final int STACK_BYTES = 1 << 20;

    private final Sysmon sysmon;
    private final View view;

    // Sysmon only.
    private boolean hasBegun;

    private volatile boolean canList;
    private volatile boolean hasEnded;

    ThreadSurvey(Sysmon sysmon, View view) {
        this.sysmon = sysmon;
        this.view = view;
    }

    /** Sysmon only. Returns false if there is no thread for it. */
    boolean start() {
        MachinePool machines = view.machines();
        machines.budget().beginSurvey(Clock.now());
        try {
            var thread = new Thread(ServiceThread.GROUP, this, view.scheduler().name() + "-limits", STACK_BYTES, false);
            thread.setDaemon(true);
            thread.start();
            hasBegun = true;
            return true;
        } catch (OutOfMemoryError e) {
            machines.noteFailure(e);
            machines.budget().abandonSurvey(machines.count(), Clock.now());
            return false;
        }
    }

    /** Sysmon only. Starts the first survey if need be, and tells whether {@link #canList} may yet become true. */
    boolean isPreparing() {
        return !hasEnded && (hasBegun || start());
    }

    /** Tells whether sysmon may call {@link CallSites#describe}. */
    boolean canList() {
        return canList;
    }

    @Override
    public void run() {
        readLimits();
        sysmon.wakeNow();
        if (canList) return;
        try {
            CallSites.prepare();
            canList = true;
        } catch (RuntimeException | OutOfMemoryError | LinkageError e) {
            // The warning goes without its list.
        } finally {
            hasEnded = true;
            sysmon.wakeNow();
        }
    }

    private void readLimits() {
        MachinePool machines = view.machines();
        try {
            int before = machines.count();
            ThreadLimit nearest =
                    Portable.LIMITS.isOn() ? null : ThreadLimit.nearest().orElse(null);
            if (nearest == null) {
                machines.budget().grantAll(Clock.now());
                return;
            }
            // An M that came or went meanwhile counts as somebody else's thread, which errs on the safe side.
            int ours = Math.min(before, machines.count());
            String reason = "leaves the rest of " + nearest.name() + " to other threads";
            machines.budget().grant(ours, nearest.free(), reason, Clock.now());
        } catch (RuntimeException | OutOfMemoryError | LinkageError e) {
            machines.budget().abandonSurvey(machines.count(), Clock.now());
        }
    }
}
