package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.jdk.SpinLock;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lists the goroutines that have unmounted and not yet finished. The others are in a queue or on an M, so one that never
 * waits costs nothing here. Each M fills a page of its own, and a G clears its own slot, so neither takes a lock.
 *
 * <p>Under {@code -Djdk.trackAllThreads=false} the JDK lets the collector have a waiting thread that nobody can reach. So
 * adopted threads are then listed weakly, and those that have gone are counted when a sweep or a visitor meets their slots.
 */
final class Registry {
    /** One long-lived goroutine keeps a page alive, so pages are small. */
    private static final int PAGE_SIZE = 32;

    private static final int FIRST_SWEEP = 64;

    /** The launcher sets this when it turns the JDK's tracking off itself, for speed alone. Leak reports need the threads. */
    private static final String KEEPS_THREADS = "dev.treadle.keepsThreads";

    final boolean letsThreadsGo = !JdkProperties.tracksAllThreads() && System.getProperty(KEEPS_THREADS) == null;

    private final AtomicLong collected = new AtomicLong();
    private final SpinLock lock = new SpinLock();
    // Guarded by lock.
    private final List<Page> pages = new ArrayList<>();
    private int sweepAt = FIRST_SWEEP;

    /** What a slot holds. */
    sealed interface Entry permits Routine, WeakEntry {}

    static final class WeakEntry extends WeakReference<Routine> implements Entry {
        WeakEntry(Routine routine) {
            super(routine);
        }
    }

    Registry() {
        var _ = WeakEntry.class; // Loads it, which an M must not do.
    }

    /** A page can go once it is empty and its M has left it, or has ended. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or exposed.
    record Page(@Nullable Entry[] slots, Cursor filler) {}

    /** One M's place in its page. */
    final class Cursor {
        // Written by the M, under the registry's lock.
        private @Nullable Entry @Nullable [] page;
        private int used;

        /** The caller owns the G. Without memory it stays unlisted until its next turn. */
        void add(Routine routine) {
            try {
                if (page == null || used == PAGE_SIZE) turnPage();
                @Nullable Entry[] slots = Objects.requireNonNull(page);
                Entry entry = routine.collectable ? new WeakEntry(routine) : routine;
                slots[used++] = entry;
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
            var fresh = new Page(new Entry[PAGE_SIZE], this);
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
        @Nullable Entry[] page = routine.registryPage;
        if (page == null) return;
        routine.registryPage = null;
        for (int i = 0; i < PAGE_SIZE; i++) {
            Entry entry = page[i];
            if (routine.collectable ? entry instanceof WeakEntry weak && weak.refersTo(routine) : entry == routine) {
                page[i] = null;
                return;
            }
        }
        // Its entry was cleared, and so counts as collected, but a finalizer has woken it since.
        routine.scheduler.registry.collected.decrementAndGet();
    }

    /** Returns how many goroutines are known to have been collected while they waited. */
    long collected() {
        return collected.get();
    }

    /** Comes each time that the list has doubled, so its cost for each goroutine is constant. */
    @SuppressWarnings("ReferenceEquality")
    private void sweep() {
        int kept = 0;
        for (int i = 0; i < pages.size(); i++) {
            Page page = pages.get(i);
            if (letsThreadsGo) dropCollected(page.slots());
            if (page.filler().page == page.slots() || !isEmpty(page.slots())) pages.set(kept++, page);
        }
        while (pages.size() > kept) pages.removeLast();
        sweepAt = Math.max(2 * kept, FIRST_SWEEP);
    }

    /** Under the lock. No slot is filled twice, and no G clears a cleared entry's. */
    private void dropCollected(@Nullable Entry[] slots) {
        for (int i = 0; i < PAGE_SIZE; i++) {
            if (slots[i] instanceof WeakEntry weak && weak.refersTo(null)) {
                slots[i] = null;
                collected.incrementAndGet();
            }
        }
    }

    private static boolean isEmpty(@Nullable Entry[] slots) {
        for (Entry entry : slots) {
            if (entry != null) return false;
        }
        return true;
    }

    void forEach(Consumer<Routine> action) {
        List<Page> copy;
        lock.lock();
        try {
            if (letsThreadsGo) sweep();
            copy = new ArrayList<>(pages);
        } finally {
            lock.unlock();
        }
        for (Page page : copy) {
            for (Entry entry : page.slots()) {
                Routine routine = entry instanceof WeakEntry weak ? weak.get() : (Routine) entry;
                if (routine != null) action.accept(routine);
            }
        }
    }
}
