package dev.treadle.internal.sysmon;

import dev.treadle.internal.jdk.Stacks.JvmLocks;
import dev.treadle.internal.sched.LongJob;
import dev.treadle.internal.sched.LongWork;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.Clock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sysmon's questions and reports to the policy, each under the policy's lock. An answer can be out of date at once. */
final class LockedPolicy {
    private final LongWork work;
    private final MonitorOwners monitorOwners = new MonitorOwners();

    LockedPolicy(LongWork work) {
        this.work = work;
    }

    /** Reports what the turn that the caller saw has allocated. */
    void charge(Machine machine, long word, long bytes) {
        work.lock.lock();
        try {
            LongJob job = machine.lease().word() == word ? machine.job() : null;
            if (job != null) work.policy.charge(job, bytes);
        } finally {
            work.lock.unlock();
        }
    }

    void sampleHeap(long used, long limit) {
        work.lock.lock();
        try {
            work.policy.sampleHeap(used, limit);
        } finally {
            work.lock.unlock();
        }
    }

    /** Anyone. Returns the running job that should give way, if one should. */
    @Nullable
    LongJob victim(boolean forShortWork) {
        work.lock.lock();
        try {
            return forShortWork ? work.policy.victimForShortWork() : work.policy.victimForLongWork();
        } finally {
            work.lock.unlock();
        }
    }

    long nanosUntilTurnEnds() {
        work.lock.lock();
        try {
            return work.policy.nanosUntilTurnEnds();
        } finally {
            work.lock.unlock();
        }
    }

    /** Tells whether the job that is next needs no M but its own. */
    boolean isNextMounted() {
        work.lock.lock();
        try {
            LongJob job = work.policy.next();
            return job != null && job.machine() != null;
        } finally {
            work.lock.unlock();
        }
    }

    /** Reports that a job cannot be preempted just now. */
    void spare(LongJob job) {
        work.lock.lock();
        try {
            work.policy.spare(job);
        } finally {
            work.lock.unlock();
        }
    }

    /** Moves a lock's holder ahead, if it is a job that waits for a P. */
    void favour(Routine holder) {
        work.lock.lock();
        try {
            LongJob job = holder.job();
            if (job != null) work.policy.favour(job);
        } finally {
            work.lock.unlock();
        }
    }

    /** The JVM does not say who owns the monitor that a thread waits for, so each owner of one gets its chance in turn. */
    void favourMonitorOwner() {
        work.lock.lock();
        try {
            if (!work.policy.hasFavoured()) work.policy.forEachWaiting(monitorOwners);
            LongJob owner = monitorOwners.leastFavoured;
            monitorOwners.leastFavoured = null;
            if (owner == null) return;
            owner.favouredAt = Clock.now();
            work.policy.favour(owner);
        } finally {
            work.lock.unlock();
        }
    }

    private static final class MonitorOwners implements Consumer<LongJob> {
        @Nullable
        LongJob leastFavoured;

        @Override
        public void accept(LongJob job) {
            boolean earlier = leastFavoured == null || job.favouredAt < leastFavoured.favouredAt;
            if (job.locks != JvmLocks.NONE && earlier) leastFavoured = job;
        }
    }
}
