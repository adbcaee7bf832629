package dev.treadle.internal.sysmon;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Tells one thread which {@link Suspension}s to look at. It takes no lock and no memory. Posting twice is posting once, so
 * the reader acts on what it then finds in the suspension.
 */
final class Mailbox {
    /** One suspension's place in one mailbox. */
    static final class Entry {
        private final Suspension suspension;
        private final AtomicBoolean posted = new AtomicBoolean();
        private @Nullable Entry older;

        Entry(Suspension suspension) {
            this.suspension = suspension;
        }
    }

    private final Thread reader;
    private final AtomicReference<@Nullable Entry> newest = new AtomicReference<>();

    Mailbox(Thread reader) {
        this.reader = reader;
    }

    void post(Entry entry) {
        if (!entry.posted.compareAndSet(false, true)) return;
        do {
            entry.older = newest.get();
        } while (!newest.compareAndSet(entry.older, entry));
        LockSupport.unpark(reader);
    }

    /** The reader only. */
    @Nullable
    Suspension poll() {
        for (Entry entry = newest.get(); entry != null; entry = newest.get()) {
            if (newest.compareAndSet(entry, entry.older)) {
                entry.older = null;
                entry.posted.set(false); // Before the reader looks, so that a later change is posted again.
                return entry.suspension;
            }
        }
        return null;
    }
}
