package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.SpinLock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lists the goroutines that have unmounted and not yet finished. The others are in a queue or on an M, so one that never
 * waits costs nothing here. Each M fills a page of its own, and a G clears its own slot, so neither takes a lock.
 */
final class Registry {
    /** One long-lived goroutine keeps a page alive, so pages are small. */
    private static final int PAGE_SIZE = 32;

    private static final int FIRST_SWEEP = 64;

    private final SpinLock lock = new SpinLock();
    // Guarded by lock.
    private final List<Page> pages = new ArrayList<>();
    private int sweepAt = FIRST_SWEEP;

    /** A page can go once it is empty and its M has left it, or has ended. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or exposed.
    record Page(@Nullable Routine[] slots, Cursor filler) {}

    /** One M's place in its page. */
    final class Cursor {
        // Written by the M, under the registry's lock.
        private @Nullable Routine @Nullable [] page;
        private int used;

        /** The caller owns the G. Without memory it stays unlisted until its next turn. */
        void add(Routine routine) {
            try {
                if (page == null || used == PAGE_SIZE) turnPage();
                @Nullable Routine[] slots = Objects.requireNonNull(page);
                slots[used++] = routine;
                routine.registryPage = slots;
            } catch (OutOfMemoryError e) {
                // Dumps miss it meanwhile.
            }
        }

        /** Called as the M ends. */
        void close() {
            lock.lock();
            page = null;
            lock.unlock();
        }

        private void turnPage() {
            var fresh = new Page(new Routine[PAGE_SIZE], this);
            lock.lock();
            try {
                if (pages.size() >= sweepAt) sweep();
                pages.add(fresh);
                page = fresh.slots();
                used = 0;
            } finally {
                lock.unlock();
            }
        }
    }

    Cursor newCursor() {
        return new Cursor();
    }

    /** The caller owns the G. */
    @SuppressWarnings("ReferenceEquality")
    static void remove(Routine routine) {
        @Nullable Routine[] page = routine.registryPage;
        if (page == null) return;
        routine.registryPage = null;
        for (int i = 0; i < PAGE_SIZE; i++) {
            if (page[i] == routine) {
                page[i] = null;
                return;
            }
        }
    }

    /** Comes each time that the list has doubled, so its cost for each goroutine is constant. */
    @SuppressWarnings("ReferenceEquality")
    private void sweep() {
        int kept = 0;
        for (int i = 0; i < pages.size(); i++) {
            Page page = pages.get(i);
            if (page.filler().page == page.slots() || !isEmpty(page.slots())) pages.set(kept++, page);
        }
        while (pages.size() > kept) pages.removeLast();
        sweepAt = Math.max(2 * kept, FIRST_SWEEP);
    }

    private static boolean isEmpty(@Nullable Routine[] slots) {
        for (Routine routine : slots) {
            if (routine != null) return false;
        }
        return true;
    }

    void forEach(Consumer<Routine> action) {
        List<Page> copy;
        lock.lock();
        try {
            copy = new ArrayList<>(pages);
        } finally {
            lock.unlock();
        }
        for (Page page : copy) {
            for (Routine routine : page.slots()) {
                if (routine != null) action.accept(routine);
            }
        }
    }
}
