package dev.treadle.internal.sysmon;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.Delay;
import dev.treadle.internal.sched.Lease;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.SystemMonitor.View;
import dev.treadle.internal.sched.WaitReason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The lines of {@code GODEBUG=scheddetail=1}, with Go's numbers for states. Sysmon runs this, so it has no lambda,
 * which would load a class.
 */
public final class SchedDetail implements Consumer<Routine> {
    private final Map<Long, Routine> routines = new TreeMap<>();
    private final Map<Routine, Machine> mounted = new HashMap<>();
    private final Map<Machine, Routine> locked = new HashMap<>();
    private final List<String> lines = new ArrayList<>();

    private SchedDetail() {}

    /** Returns the summary, and then a line for each P, M and G. */
    public static List<String> lines(SchedulerCore scheduler, long millis) {
        View view = Sysmon.of(scheduler).view;
        var detail = new SchedDetail();
        scheduler.forEachRoutine(detail);
        detail.lines.add(
                SchedTrace.summary(SchedulerSnapshot.of(scheduler), millis).toString());
        for (Processor processor : view.processors().all()) detail.describe(processor);
        var machines = new TreeMap<Integer, Machine>();
        for (Machine machine : view.machines().list()) machines.put(-machine.number(), machine);
        for (Machine machine : machines.values()) detail.describe(machine);
        for (Routine routine : detail.routines.values()) detail.describe(routine);
        return detail.lines;
    }

    @Override
    public void accept(Routine routine) {
        routines.put(routine.id(), routine);
        Machine bound = Inspector.lockedTo(routine);
        if (bound != null) locked.put(bound, routine);
    }

    private void describe(Processor processor) {
        lines.add("  P" + processor.id() + ": status=" + (processor.isIdle() ? 0 : 1)
                + " schedtick=" + Integer.toUnsignedString(processor.schedTick()) + " m=" + id(processor.machine())
                + " runqsize=" + processor.queue().size() + " timerslen="
                + processor.timers().size());
    }

    private void describe(Machine machine) {
        Processor own = Lease.hasLostProcessor(machine.lease().word()) ? null : machine.processor();
        Routine routine = machine.routine();
        if (routine != null) mounted.put(routine, machine);
        lines.add("  M" + machine.number() + ": p=" + (own == null ? "nil" : String.valueOf(own.id()))
                + " curg=" + id(routine) + " spinning=" + machine.isSpinning()
                + " blocked=" + (own == null && routine == null) + " lockedg=" + id(locked.get(machine)));
    }

    private void describe(Routine routine) {
        Machine machine = mounted.get(routine);
        int state = VirtualThreads.state(routine.thread());
        Thread.State visible = routine.thread().getState();
        if (visible == Thread.State.TERMINATED) return;
        String status;
        if (machine != null) status = mountedStatus(routine, machine);
        else if (visible == Thread.State.RUNNABLE) status = runnableStatus(routine, Activity.BETWEEN);
        else if (routine.waitReason() != WaitReason.NONE)
            status = "4(" + routine.waitReason().label() + ")";
        else if (VirtualThreads.isTimedParked(state) && LockSupport.getBlocker(routine.thread()) == null)
            status = "4(sleep)";
        else if (VirtualThreads.isParked(state)) status = "4(LockSupport.park)";
        else status = visible == Thread.State.BLOCKED ? "4(synchronized)" : "4(Object.wait)";
        lines.add("  G" + routine.id() + ": status=" + status + " m=" + id(machine) + " lockedm="
                + id(Inspector.lockedTo(routine)));
    }

    private static String mountedStatus(Routine routine, Machine machine) {
        Activity activity = Inspector.activityOf(machine, machine.lease().word());
        if (activity == Activity.SUSPENDED) return runnableStatus(routine, activity);
        return activity == Activity.BLOCKED ? "3()" : "2()";
    }

    private static String runnableStatus(Routine routine, Activity activity) {
        Delay delay = Inspector.delayOf(routine, activity);
        return "1(" + (delay == null ? "" : delay.label()) + ")";
    }

    private static String id(@Nullable Machine machine) {
        return machine == null ? "nil" : String.valueOf(machine.number());
    }

    private static String id(@Nullable Routine routine) {
        return routine == null ? "nil" : String.valueOf(routine.id());
    }
}
