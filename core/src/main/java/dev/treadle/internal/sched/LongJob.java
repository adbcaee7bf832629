package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.Stacks.JvmLocks;
import dev.treadle.internal.policy.Job;
import org.jspecify.annotations.Nullable;

/** What the scheduler knows of a job, beside what its policy does. {@link LongWork}'s lock guards it, except as marked. */
final class LongJob extends Job<LongJob> {
    final Routine routine;

    /** The M that it is mounted on. That M sets it before it lends the P. */
    volatile @Nullable Machine machine;

    /** Whether it has yielded at one of our calls, and so is likely to again. */
    boolean yields;

    /** Which of the JVM's locks it holds while it waits. A goroutine that is about to yield sets it itself. */
    volatile JvmLocks locks = JvmLocks.NONE;

    long favouredAt;

    /** Under Go's policy, the count of {@link GlobalQueue#served} at which it is at that queue's head. */
    long ticket;

    // Sysmon only.
    boolean preemptedBefore;
    /** Until when it is expected to run on if it loses its P, because it could not be suspended. */
    long resistsUntil;

    LongJob(Routine routine) {
        this.routine = routine;
    }
}
