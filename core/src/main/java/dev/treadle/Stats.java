package dev.treadle;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.util.List;
import java.util.Optional;

/** The public part of a {@link SchedulerSnapshot}. It is hidden behind an interface so that it can grow. */
record Stats(
        int maxProcs,
        MaxProcsSource maxProcsSource,
        int idleProcs,
        int threads,
        int spinningThreads,
        int idleThreads,
        int threadsCreated,
        int globalQueue,
        List<Integer> localQueues,
        long goroutines,
        long goroutinesCreated,
        int blocked,
        int detached,
        int suspended,
        int queuedLongWork,
        int held,
        boolean savesMemory,
        Suspension suspension,
        Optional<String> suspensionFailure,
        int timers,
        long steals,
        long handOffs,
        long preemptions,
        long detaches,
        boolean usesNetpoller,
        int socketWaiters,
        long socketWaitsLeftToJdk)
        implements SchedulerStats {

    static Stats of(SchedulerCore scheduler) {
        SchedulerSnapshot now = SchedulerSnapshot.of(scheduler);
        return new Stats(
                now.maxProcs(),
                MaxProcsSource.valueOf(now.maxProcsSource().name()),
                now.idleProcs(),
                now.threads(),
                now.spinningThreads(),
                now.idleThreads(),
                now.threadsCreated(),
                now.globalQueue(),
                now.localQueues(),
                now.goroutines(),
                now.goroutinesCreated(),
                now.blocked(),
                now.detached(),
                now.suspended(),
                now.queuedLongWork(),
                now.held(),
                now.savesMemory(),
                switch (now.suspension()) {
                    case NOT_STARTED -> Suspension.NOT_NEEDED_YET;
                    case STARTING -> Suspension.STARTING;
                    case READY -> Suspension.READY;
                    case OFF -> Suspension.TURNED_OFF;
                    case TAKEN -> Suspension.TAKEN;
                    case UNAVAILABLE -> Suspension.UNAVAILABLE;
                },
                Optional.ofNullable(now.suspensionFailure()),
                now.timers(),
                now.steals(),
                now.handOffs(),
                now.preemptions(),
                now.detaches(),
                now.usesNetpoller(),
                now.socketWaiters(),
                now.socketWaitsLeftToJdk());
    }
}
