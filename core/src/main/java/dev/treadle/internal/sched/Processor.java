package dev.treadle.internal.sched;
import dev.treadle.internal.sysmon.ProcessorMonitor;

import dev.treadle.internal.timer.TimerHeap;
import org.jspecify.annotations.Nullable;

/** A P: the permit to run goroutines, with the queue and the timers that go with it. */
final class Processor extends Padded {
    final int id;
    final int schedulerNumber;
    final RunQueue<Routine> queue;
    final TimerHeap timers = new TimerHeap();
    final ProcessorMonitor monitor;

    /** The M that holds it. Null while it is idle or on its way to one. Written by the owner. */
    volatile @Nullable Machine machine;

    /** Counts dispatches that begin a slice (Q6). Written by the owner; others read it racily. */
    int schedTick;

    /** Counts its passes to the M of a locked goroutine. Owner. */
    int lockedTurns;

    /** The tick whose slice has expired. Written by sysmon, and by the owner for locked goroutines. */
    volatile int expiredTick = -1;

    /** The M that it was last taken from for short work, and that was left running. Guarded by LongWork's lock. */
    @Nullable
    Machine lender;

    // Written under IdleSet's lock.
    volatile boolean idle;

    @Nullable
    Processor nextIdle;

    Processor(SchedulerCore scheduler, int id) {
        this.id = id;
        this.queue = new RunQueue<>(RunQueue.CAPACITY, Routine[]::new, scheduler.global);
        this.queue.id = id;
        this.schedulerNumber = scheduler.number;
        this.monitor = new ProcessorMonitor(scheduler, this);
    }
}
