package dev.treadle.internal.sched;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runnable Gs whose waker had too little stack to queue them, since an overflow under a queue's lock would hang every M.
 * It takes a waker in the last 22 KiB of its stack. Sysmon queues them, within a second.
 */
final class PendingWakeups<T extends IntrusiveQueue.Node<T>> {
    private final AtomicReference<@Nullable T> newest = new AtomicReference<>();

    void add(T item) {
        do {
            item.next = newest.get();
        } while (!newest.compareAndSet(item.next, item));
    }

    /** One thread only. */
    @Nullable
    T poll() {
        for (T item = newest.get(); item != null; item = newest.get()) {
            if (newest.compareAndSet(item, item.next)) {
                item.next = null;
                return item;
            }
        }
        return null;
    }
}
