package dev.treadle.internal.policy;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Go's order: a job runs for a slice, and then waits behind all others. */
public final class RoundRobinPolicy<J extends Job<J>> extends Policy<J> {
    private final JobList<J> queue = new JobList<>();

    @Override
    public long thresholdNanos() {
        return SLICE_NANOS;
    }

    @Override
    public @Nullable J next() {
        return queue.first;
    }

    @Override
    public @Nullable J victimForShortWork() {
        for (J job = running.first; job != null; job = job.next) {
            if (job.turnUsed >= SLICE_NANOS && isMovable(job)) return job;
        }
        return null;
    }

    @Override
    public @Nullable J victimForLongWork() {
        return waiting > 0 ? victimForShortWork() : null;
    }

    @Override
    public void forEachWaiting(Consumer<J> action) {
        queue.forEach(action);
    }

    @Override
    Policy<J> sibling() {
        return new RoundRobinPolicy<>();
    }

    /** A job has its place in line with the group's short work, as it would in the global queue. */
    @Override
    boolean isOwedInGroup(long shortServed) {
        return queue.first != null && queue.first.shortTicket <= shortServed;
    }

    @Override
    void passed(long nanos) {}

    @Override
    void enqueue(J job) {
        job.turnUsed = 0;
        queue.addLast(job);
    }
}
