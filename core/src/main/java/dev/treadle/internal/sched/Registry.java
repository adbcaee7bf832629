package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.jdk.SpinLock;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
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
final class Registry<T extends Registry.Entry> {
    /** One long-lived goroutine keeps a page alive, so pages are small. */
    private static final int PAGE_SIZE = 32;

    private static final int FIRST_SWEEP = 64;
    /** The launcher sets this when it turns the JDK's tracking off itself, for speed alone. Leak reports need the threads. */
    private static final String KEEPS_THREADS = "dev.treadle.keepsThreads";

    final boolean letsThreadsGo = !JdkProperties.tracksAllThreads() && System.getProperty(KEEPS_THREADS) == null;

    private final AtomicLong collected = new AtomicLong();
    private final SpinLock lock = new SpinLock();

    @GuardedBy("lock")
    private final List<Page> pages = new ArrayList<>();

    @GuardedBy("lock")
    private int sweepAt = FIRST_SWEEP;

    /** What a slot holds: a goroutine, or a weak reference to one. */
    interface Entry {}

    static final class WeakEntry extends WeakReference<Entry> implements Entry {
        WeakEntry(Entry item) {
            super(item);
        }
    }

    /** A page can go once it is empty and its M has left it, or has ended. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or exposed.
    record Page(@Nullable Entry[] slots, Cursor filler) {}

    /** One M's place in its page. Only that M writes it, and it changes the page under the registry's lock. */
    static final class Cursor {
        private @Nullable Entry @Nullable [] page;
        private int used;
    }

    /** Returns the page, which {@link #remove} needs, or null if there is no memory. Dumps then miss the item. */
    @Nullable
    Entry @Nullable [] add(Cursor cursor, T item, boolean weakly) {
        try {
            @Nullable Entry[] page = cursor.page;
            if (page == null || cursor.used == PAGE_SIZE) page = turnPage(cursor);
            Entry entry = weakly ? new WeakEntry(item) : item;
            page[cursor.used++] = entry;
            return page;
        } catch (OutOfMemoryError e) {
            return null;
        }
    }

    void close(Cursor cursor) {
        lock.lock();
        try {
            cursor.page = null;
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Entry[] turnPage(Cursor cursor) {
        var fresh = new Page(new Entry[PAGE_SIZE], cursor);
        lock.lock();
        try {
            if (pages.size() >= sweepAt) sweep();
            pages.add(fresh);
            cursor.page = fresh.slots();
            cursor.used = 0;
            return fresh.slots();
        } finally {
            lock.unlock();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    void remove(@Nullable Entry[] page, T item, boolean weakly) {
        for (int i = 0; i < PAGE_SIZE; i++) {
            Entry entry = page[i];
            if (weakly ? entry instanceof WeakEntry weak && weak.refersTo(item) : entry == item) {
                page[i] = null;
                return;
            }
        }
        // Its entry was cleared, and so counts as collected, but a finalizer has woken it since.
        collected.decrementAndGet();
    }

    /** Returns how many goroutines are known to have been collected while they waited. */
    long collected() {
        return collected.get();
    }

    /** Comes each time that the list has doubled, so its cost for each goroutine is constant. */
    @GuardedBy("lock")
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

    /** No slot is filled twice, and no G clears a cleared entry's. */
    @GuardedBy("lock")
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

    @SuppressWarnings("unchecked") // Only add() fills slots.
    void forEach(Consumer<T> action) {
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
                Entry item = entry instanceof WeakEntry weak ? weak.get() : entry;
                if (item != null) action.accept((T) item);
            }
        }
    }
}
