package dev.treadle.internal.sysmon;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.MachinePool;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Lifecycle;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.boot.Bootstrap;

import dev.treadle.internal.sched.Inspector.Activity;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A scheduler's figures, read one after another while it runs. */
public record SchedulerSnapshot(
        int maxProcs,
        MaxProcs.Source maxProcsSource,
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
        Suspender.Status suspension,
        int timers,
        long steals,
        long handOffs,
        long preemptions,
        long detaches,
        boolean usesNetpoller,
        int socketWaiters,
        long socketWaitsLeftToJdk) {

    public static SchedulerSnapshot of(SchedulerCore scheduler) {
        var queues = new ArrayList<Integer>();
        var ticks = new ArrayList<Integer>();
        int timers = 0;
        int inRunQueues = scheduler.global.size();
        for (Processor processor : scheduler.processors.members().all()) {
            queues.add(processor.queue.size());
            ticks.add(processor.schedTick);
            timers += processor.timers.size();
            inRunQueues += processor.queue.size();
        }
        int blocked = 0;
        int detached = 0;
        int suspended = 0;
        for (Machine machine : scheduler.machines.list()) {
            Activity activity = Inspector.activityOf(machine, machine.lease.word());
            if (activity == Activity.BLOCKED) blocked++;
            if (activity == Activity.DETACHED) detached++;
            if (activity == Activity.SUSPENDED) suspended++;
        }
        int held = scheduler.longWork.held();
        // A detached job waits for a P too, but it runs meanwhile.
        int delayed = Math.max(scheduler.longWork.queued() - detached, 0);
        MachinePool.Totals totals = scheduler.machines.totals();
        Lifecycle.Count count = scheduler.lifecycle.count();
        return new SchedulerSnapshot(
                queues.size(),
                scheduler.maxProcs.source(),
                scheduler.idle.count(),
                totals.machines() + (scheduler.sysmon.isAlive() ? 1 : 0),
                scheduler.idle.spinning(),
                scheduler.idle.needsSpinning(),
                totals.idleMachines(),
                totals.created() + 1,
                scheduler.global.size() + delayed,
                List.copyOf(queues),
                List.copyOf(ticks),
                count.live(),
                count.created(),
                blocked,
                detached,
                suspended,
                Math.max(delayed - suspended - held, 0),
                held + (scheduler.longWork.stopsShortWork() ? inRunQueues : 0),
                scheduler.longWork.savesMemory(),
                scheduler.options.settings().suspends() ? Suspender.status() : Suspender.Status.OFF,
                timers,
                totals.steals(),
                scheduler.handOffs.get(),
                scheduler.preemptions.get(),
                scheduler.detaches.get(),
                !Bootstrap.isPortable(),
                scheduler.sockets.waiting(),
                scheduler.sockets.declinedWaits());
    }

    /** Returns those of the held goroutines that wait because long work has much of the heap: all or none. */
    public int heldForMemory() {
        return savesMemory ? held : 0;
    }

    /** Says why suspension cannot be had, or returns null unless that has been found so. */
    public @Nullable String suspensionFailure() {
        if (suspension == Suspender.Status.TAKEN)
            return "a debugger or another agent holds JVMTI's capability to suspend";
        if (suspension != Suspender.Status.UNAVAILABLE) return null;
        Throwable failure = Suspender.failure();
        return failure == null ? "the thread treadle-suspender did not start, or was interrupted" : failure.toString();
    }
}
