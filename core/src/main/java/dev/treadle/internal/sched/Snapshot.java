package dev.treadle.internal.sched;

import java.util.ArrayList;
import java.util.List;

/** A scheduler's figures, read one after another while it runs. */
public record Snapshot(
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
        int timers,
        long steals,
        long handOffs,
        long preemptions,
        long detaches,
        boolean usesNetpoller,
        int socketWaiters,
        long socketWaitsLeftToJdk) {

    public static Snapshot of(SchedulerCore scheduler) {
        var queues = new ArrayList<Integer>();
        var ticks = new ArrayList<Integer>();
        int timers = 0;
        for (Processor processor : scheduler.processors.members().all()) {
            queues.add(processor.queue.size());
            ticks.add(processor.schedTick);
            timers += processor.timers.size();
        }
        int[] phases = new int[Lease.DETACHED + 1];
        for (Machine machine : scheduler.machines.list()) phases[Lease.phase(machine.lease.word())]++;
        MachinePool.Totals totals = scheduler.machines.totals();
        Lifecycle.Count count = scheduler.lifecycle.count();
        return new Snapshot(
                queues.size(),
                scheduler.maxProcs.source(),
                scheduler.idle.count(),
                totals.machines() + (scheduler.sysmon.isAlive() ? 1 : 0),
                scheduler.idle.spinning(),
                scheduler.idle.needsSpinning(),
                totals.idleMachines(),
                totals.created() + 1,
                scheduler.global.size() + scheduler.spent.size(),
                List.copyOf(queues),
                List.copyOf(ticks),
                count.live(),
                count.created(),
                phases[Lease.BLOCKED],
                phases[Lease.DETACHED],
                timers,
                totals.steals(),
                scheduler.handOffs.get(),
                scheduler.preemptions.get(),
                scheduler.detaches.get(),
                !Hooks.isPortable(),
                scheduler.sockets.waiting(),
                scheduler.sockets.declinedWaits());
    }
}
