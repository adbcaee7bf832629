package dev.treadle.internal.sched;

import dev.treadle.internal.poll.SocketWaits;
import org.jspecify.annotations.Nullable;

/** Sysmon, as the scheduler sees it. Anyone may call these methods, and none of them waits. */
public interface SystemMonitor {
    /** While any P is busy, sysmon looks at least this often. */
    long LONGEST_SLEEP_NANOS = 10_000_000;

    /** Makes the monitor of a scheduler that is being built. */
    interface Factory {
        SystemMonitor create(View view);
    }

    /**
     * The scheduler, as sysmon sees it. Nobody else is given these parts, and only their public methods are in its reach: it
     * can look, and take or grant a P, but it cannot push to a ring or run a goroutine.
     */
    record View(
            SchedulerCore scheduler,
            ProcessorSet processors,
            MachinePool machines,
            GlobalQueue<Routine> global,
            IdleSet<Processor> idle,
            IdleWatcher watcher,
            SocketWaits sockets,
            Wakeups wakeups,
            LongWork longWork,
            Retaker retaker) {
        /** Ends a scheduler that is drained. */
        public void stop() {
            scheduler.stop();
        }
    }

    /** Sysmon's record of one M. */
    interface MachineWatch {
        /** On that M, before it runs anything. It may be repeated. */
        void attachToCurrentThread();

        /** On that M, which is about to wait while jobs hold the cores. */
        void waitsBesideJobs();

        /** Under the policy's lock. Asks for the M to be suspended in this goroutine, if it can be. */
        void requestStop(Thread goroutine);

        /** Under that lock. Lets the M run, whatever has become of the request. */
        void release();

        boolean isSuspended();
    }

    MachineWatch watch(Machine machine);

    /** Returns its thread, whose end is the scheduler's. */
    Thread thread();

    /** Ends the long sleep that it takes while all Ps are idle. It costs one read otherwise. */
    void wake();

    /** Brings its next round forward. */
    void wakeNow();

    /** Short work has been queued globally while jobs hold every P. */
    void makeRoom();

    /** Returns a job's P for short work that has just come, if the policy and the limits plainly allow it. */
    @Nullable
    Processor borrow();

    /** Somebody else than sysmon has taken this M's P. */
    void noteDetached(Machine machine);

    /** This G has begun to wait while there are jobs, perhaps for a lock that one of them holds. */
    void noteWait(Routine routine, int state);

    /** Tells whether suspension is not set up yet, and will be if it is needed. */
    boolean awaitsSuspension();
}
