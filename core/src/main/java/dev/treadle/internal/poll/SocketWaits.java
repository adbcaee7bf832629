package dev.treadle.internal.poll;

import java.io.FileDescriptor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One scheduler's waits for sockets. It opens the {@link Netpoller} when a goroutine first waits. */
public final class SocketWaits {
    private final AtomicReference<@Nullable Netpoller> poller = new AtomicReference<>();
    private final AtomicLong declined = new AtomicLong();
    private volatile boolean unsupported;

    public @Nullable Netpoller poller() {
        return poller.get();
    }

    public int waiting() {
        Netpoller open = poller.get();
        return open == null ? 0 : open.waiting();
    }

    public boolean hasWaiters() {
        return waiting() > 0;
    }

    /** Counts the waits that were left to the JDK's pollers, because the kernel refused us or our calls could not be linked. */
    public long declined() {
        return declined.get();
    }

    /** Opens the poller unless it is open, and tells whether this call has. */
    public boolean open() {
        if (unsupported || poller.get() != null) return false;
        Netpoller fresh;
        try {
            fresh = Netpoller.open();
        } catch (LinkageError e) {
            unsupported = true;
            return false;
        }
        if (fresh == null) return false;
        boolean first = poller.compareAndSet(null, fresh);
        if (!first) fresh.close();
        return first;
    }

    /** Returns false if the JDK's pollers must serve this wait. */
    public boolean beginWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
        Netpoller open = poller.get();
        boolean begun = open != null && open.beginWait(descriptor, forWriting, socket);
        if (!begun) declined.incrementAndGet();
        return begun;
    }

    public void endWait(int descriptor, boolean forWriting) {
        Netpoller open = poller.get();
        if (open != null) open.endWait(descriptor, forWriting);
    }

    /** Wakes the goroutines whose sockets are ready, and does not block. */
    public void poll() {
        Netpoller open = poller.get();
        if (open != null) open.poll();
    }

    public void close() {
        Netpoller open = poller.get();
        if (open != null) open.close();
    }
}
