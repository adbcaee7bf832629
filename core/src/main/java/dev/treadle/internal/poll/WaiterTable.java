package dev.treadle.internal.poll;

import dev.treadle.internal.jdk.SpinLock;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The thread that waits for each descriptor (N1). The JDK has such a map, but an M must keep out of it: a goroutine that
 * needs an M can be next in line for its monitors.
 */
final class WaiterTable {
    private static final int PAGE_SIZE = 1024;

    private final SpinLock growing = new SpinLock();
    // Pages never move, so growing the table loses no update.
    private volatile Page[] pages = {};

    private static final class Page extends AtomicReferenceArray<@Nullable Thread> {
        private static final long serialVersionUID = 1;

        Page() {
            super(PAGE_SIZE);
        }
    }

    void put(int descriptor, Thread waiter) {
        if (descriptor / PAGE_SIZE >= pages.length) grow(descriptor / PAGE_SIZE + 1);
        page(descriptor).set(descriptor % PAGE_SIZE, waiter);
    }

    @Nullable
    Thread take(int descriptor) {
        return page(descriptor).getAndSet(descriptor % PAGE_SIZE, null);
    }

    /** Leaves alone a later waiter, for a descriptor that was closed and reused meanwhile. */
    void remove(int descriptor, Thread waiter) {
        Page page = page(descriptor);
        if (page.get(descriptor % PAGE_SIZE) != null) page.compareAndSet(descriptor % PAGE_SIZE, waiter, null);
    }

    private Page page(int descriptor) {
        return pages[descriptor / PAGE_SIZE];
    }

    private void grow(int length) {
        growing.lock();
        try {
            Page[] old = pages;
            if (old.length >= length) return;
            Page[] grown = Arrays.copyOf(old, length);
            for (int i = old.length; i < length; i++) grown[i] = new Page();
            pages = grown;
        } finally {
            growing.unlock();
        }
    }
}
