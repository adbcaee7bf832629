package dev.treadle.internal.sched;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runnable Gs whose waker had too little stack to queue them, since an overflow under a queue's lock would hang every M.
 * It takes a waker in the last 22 KiB of its stack. Sysmon queues them, within a second.
 */
final class PendingWakeups {
    private final AtomicReference<@Nullable Routine> newest = new AtomicReference<>();

    void add(Routine routine) {
        do {
            routine.next = newest.get();
        } while (!newest.compareAndSet(routine.next, routine));
    }

    void queueAll(SchedulerCore scheduler) {
        Routine routine = newest.get() == null ? null : newest.getAndSet(null);
        while (routine != null) {
            Routine older = routine.next;
            routine.next = null;
            scheduler.ready(routine, false);
            routine = older;
        }
    }
}
