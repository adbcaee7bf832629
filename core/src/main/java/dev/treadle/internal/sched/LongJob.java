package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.Stacks.JvmLocks;
import dev.treadle.internal.policy.Job;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler knows of a <i>job</i>, beside what its policy does: one stretch of long work. It is written under the
 * policy's lock, except as marked.
 */
public final class LongJob extends Job<LongJob> {
    public final Routine routine;

    /** The M that it is mounted on. That M sets it before it lends the P. */
    volatile @Nullable Machine machine;

    /** Whether it has yielded at one of our calls, and so is likely to again. */
    boolean yields;

    /** Under Go's policy, the count of {@link GlobalQueue#served} at which it is at that queue's head. */
    long ticket;

    /** Which of the JVM's locks it holds while it waits. Set by itself as it yields, or by sysmon while it is suspended. */
    public volatile JvmLocks locks = JvmLocks.NONE;

    // Sysmon's.
    public boolean preemptedBefore;
    public long favouredAt;
    /** Until when it is expected to run on if it loses its P, because it could not be suspended. */
    public long resistsUntil;

    LongJob(Routine routine) {
        this.routine = routine;
    }

    public @Nullable Machine machine() {
        return machine;
    }

    public boolean yields() {
        return yields;
    }
}
