package dev.treadle.internal.policy;

import org.jspecify.annotations.Nullable;

/**
 * One stretch of long work: a goroutine, from when it is found to compute until it waits, yields or ends. It is running on
 * a P, waiting for one, or away in a blocking call. The fields are its {@link Policy}'s.
 *
 * @param <J> the scheduler's subclass
 */
public abstract class Job<J extends Job<J>> {
    /** Lower is older. */
    long order;

    /** Whether its goroutine has done nothing else since it started. */
    boolean first;

    /** Its time on a P, in all and in its present turn. */
    long used;

    long turnUsed;

    /** Whether it has used up its allowance. */
    boolean demoted;

    /** How much longer it goes first, for holding a lock. */
    long favourLeft;

    long waitingSince;
    long unmovableUntil;

    /** What it had allocated when it was found, and in which cycle of the collector. */
    long footprint;

    int heapCycle;
    long allocated;

    /** Null unless groups were in use when it began. */
    @Nullable
    PolicyGroup<J> group;

    /** How much of its group's short work had been queued when it began to wait. */
    long shortTicket;

    /** Another group that waits for its lock, and pays for its turn while it is favoured. */
    @Nullable
    PolicyGroup<J> sponsor;

    /** Null while it is away. */
    @Nullable
    JobList<J> list;

    @Nullable
    J previous;

    @Nullable
    J next;
}
