package dev.treadle.internal.poll;

import dev.treadle.internal.jdk.SpinLock;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;

/**
 * The thread that waits for each descriptor. The JDK has such a map, but an M must keep out of it: a goroutine that
 * needs an M can be next in line for its monitors.
 */
final class WaiterTable {
    private static final int PAGE_SIZE = 256;

    private final SpinLock growing = new SpinLock();
    // Pages never move, so growing the table loses no update.
    private volatile Slot[][] pages = {};

    /** Makes room for a descriptor that is new. One that has had a waiter costs no memory. */
    Slot slot(int descriptor) {
        if (descriptor / PAGE_SIZE >= pages.length) grow(descriptor / PAGE_SIZE + 1);
        return pages[descriptor / PAGE_SIZE][descriptor % PAGE_SIZE];
    }

    void forEach(ObjIntConsumer<Thread> visitor) {
        Slot[][] all = pages;
        for (int descriptor = 0; descriptor < all.length * PAGE_SIZE; descriptor++) {
            Thread waiter = all[descriptor / PAGE_SIZE][descriptor % PAGE_SIZE].waiter();
            if (waiter != null) visitor.accept(waiter, descriptor);
        }
    }

    private void grow(int length) {
        growing.lock();
        try {
            Slot[][] old = pages;
            if (old.length >= length) return;
            Slot[][] grown = Arrays.copyOf(old, length);
            for (int i = old.length; i < length; i++) {
                grown[i] = new Slot[PAGE_SIZE];
                for (int j = 0; j < PAGE_SIZE; j++) grown[i][j] = new Slot();
            }
            pages = grown;
        } finally {
            growing.unlock();
        }
    }
}
