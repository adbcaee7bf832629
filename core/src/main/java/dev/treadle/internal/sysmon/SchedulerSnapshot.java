package dev.treadle.internal.sysmon;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.config.Portable;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Lifecycle;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.MachinePool;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.SystemMonitor.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A scheduler's figures, read one after another while it runs. Users see it as the interface, so that it can grow. */
public record SchedulerSnapshot(
        int maxProcs,
        MaxProcsSource maxProcsSource,
        int idleProcs,
        int threads,
        int spinningThreads,
        boolean needsSpinning,
        int idleThreads,
        int threadsCreated,
        int globalQueue,
        List<Integer> localQueues,
        List<Integer> schedTicks,
        long goroutines,
        long goroutinesCreated,
        int blocked,
        int detached,
        int suspended,
        int queuedLongWork,
        int held,
        boolean savesMemory,
        SchedulerStats.Suspension suspension,
        int timers,
        long steals,
        long handOffs,
        long preemptions,
        long detaches,
        boolean usesNetpoller,
        int socketWaiters,
        long socketWaitsLeftToJdk)
        implements SchedulerStats {

    public static SchedulerSnapshot of(SchedulerCore scheduler) {
        Sysmon sysmon = Sysmon.of(scheduler);
        View view = sysmon.view;
        var queues = new ArrayList<Integer>();
        var ticks = new ArrayList<Integer>();
        int timers = 0;
        int inRunQueues = view.global().size();
        for (Processor processor : view.processors().all()) {
            queues.add(processor.queue().size());
            ticks.add(processor.schedTick());
            timers += processor.timers().size();
            inRunQueues += processor.queue().size();
        }
        int blocked = 0;
        int detached = 0;
        int suspended = 0;
        for (Machine machine : view.machines().list()) {
            Activity activity = Inspector.activityOf(machine, machine.lease().word());
            if (activity == Activity.BLOCKED) blocked++;
            if (activity == Activity.DETACHED) detached++;
            if (activity == Activity.SUSPENDED) suspended++;
        }
        int held = view.longWork().held();
        // A detached job waits for a P too, but it runs meanwhile.
        int delayed = Math.max(view.longWork().queued() - detached, 0);
        MachinePool.Totals totals = view.machines().totals();
        Lifecycle.Count count = scheduler.lifecycle().count();
        return new SchedulerSnapshot(
                queues.size(),
                sysmon.maxProcs.source(),
                view.idle().count(),
                totals.machines() + (sysmon.isAlive() ? 1 : 0),
                view.idle().spinning(),
                view.idle().needsSpinning(),
                totals.idleMachines(),
                totals.created() + 1,
                view.global().size() + delayed,
                List.copyOf(queues),
                List.copyOf(ticks),
                count.live(),
                count.created(),
                blocked,
                detached,
                suspended,
                Math.max(delayed - suspended - held, 0),
                held + (view.longWork().stopsShortWork() ? inRunQueues : 0),
                view.longWork().savesMemory(),
                scheduler.options().settings().suspends() ? Suspender.status() : SchedulerStats.Suspension.TURNED_OFF,
                timers,
                totals.steals(),
                view.retaker().handOffs(),
                view.retaker().preemptions(),
                view.retaker().detaches(),
                !Portable.POLLER.isOn(),
                view.sockets().waiting(),
                view.sockets().declined());
    }

    /** Returns those of the held goroutines that wait because long work has much of the heap: all or none. */
    public int heldForMemory() {
        return savesMemory ? held : 0;
    }

    @Override
    public Optional<String> suspensionFailure() {
        if (suspension == SchedulerStats.Suspension.TAKEN)
            return Optional.of("a debugger or another agent holds JVMTI's capability to suspend");
        if (suspension != SchedulerStats.Suspension.UNAVAILABLE) return Optional.empty();
        Throwable failure = Suspender.failure();
        return Optional.of(
                failure == null
                        ? "the thread treadle-suspender did not start, or was interrupted"
                        : failure.toString());
    }
}
