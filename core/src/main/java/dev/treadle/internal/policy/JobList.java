package dev.treadle.internal.policy;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A list linked through the jobs themselves, so that queueing cannot run out of memory. */
final class JobList<J extends Job<J>> {
    @Nullable
    J first;

    private @Nullable J last;
    int size;

    void addFirst(J job) {
        insert(null, job);
    }

    void addLast(J job) {
        insert(last, job);
    }

    /** Keeps the oldest first. A job is nearly always the youngest of all, or one of the oldest. */
    void addByAge(J job) {
        if (last == null || last.order < job.order) {
            addLast(job);
            return;
        }
        J older = null;
        for (J at = first; at != null && at.order < job.order; at = at.next) older = at;
        insert(older, job);
    }

    void remove(J job) {
        if (job.previous == null) first = job.next;
        else job.previous.next = job.next;
        if (job.next == null) last = job.previous;
        else job.next.previous = job.previous;
        job.previous = null;
        job.next = null;
        job.list = null;
        size--;
    }

    void forEach(Consumer<J> action) {
        for (J job = first; job != null; job = job.next) action.accept(job);
    }

    private void insert(@Nullable J before, J job) {
        J after = before == null ? first : before.next;
        job.previous = before;
        job.next = after;
        job.list = this;
        if (before == null) first = job;
        else before.next = job;
        if (after == null) last = job;
        else after.previous = job;
        size++;
    }
}
