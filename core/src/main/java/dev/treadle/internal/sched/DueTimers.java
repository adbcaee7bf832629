package dev.treadle.internal.sched;

import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.TimerBatch;

/**
 * One M's running of due timers (F1, S4). Behind a backlog, a goroutine runs no sooner for being woken now, and would be out
 * of the cache by then. So after each batch the M dispatches as many goroutines before it runs the next.
 */
final class DueTimers {
    final TimerBatch batch = new TimerBatch();

    private final Machine machine;
    private int dispatchesOwed;

    /** Saves reading the clock while timers are overdue. */
    private long recentTime;

    DueTimers(Machine machine) {
        this.machine = machine;
    }

    void noteDispatch() {
        if (dispatchesOwed > 0) dispatchesOwed--;
    }

    /** Runs some of a P's due timers, and tells whether it did. Those that they wake join this M's P. */
    boolean run(Processor own, Processor of) {
        long earliest = of.timers.earliest();
        if (earliest == Clock.NEVER) return false;
        if (earliest > recentTime) recentTime = Clock.now();
        if (earliest > recentTime) return false;
        boolean backlog = own.queue.size() > 0;
        if (backlog && dispatchesOwed > 0) return false;
        machine.polling = backlog; // Or a stream of timers through runnext would starve the ring.
        try {
            dispatchesOwed = of.timers.runDue(recentTime, batch);
            return dispatchesOwed > 0;
        } finally {
            machine.polling = false;
        }
    }
}
