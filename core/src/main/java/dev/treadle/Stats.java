package dev.treadle;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Snapshot;
import java.util.List;

/** The public part of a {@link Snapshot}. It is hidden behind an interface so that it can grow. */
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
        Snapshot now = Snapshot.of(scheduler);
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
