package dev.treadle.internal.poll;

import dev.treadle.internal.jdk.Epoll;
import dev.treadle.internal.jdk.SpinLock;
import java.io.FileDescriptor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One scheduler's epoll. It has no thread: Ms and sysmon poll it, and a ready descriptor unparks its waiter.
 *
 * <p>Each wait arms its descriptor for one level-triggered event. So readiness that came first is not lost (N1), and a
 * number that was closed and reused needs no telling, which matters because the JDK tells us of no close. A wait that
 * ends otherwise leaves the descriptor armed; at worst that wakes a later waiter, which tries its call and waits again.
 * A reader of a {@linkplain dev.treadle.internal.jdk.SocketIdentity known socket} saves that system call: it arms the
 * descriptor once, for every edge, as Go does. Writers have an epoll of their own, nested in the readers', so that neither disarms the other.
 */
public final class Netpoller {
    private static final long MILLISECOND = 1_000_000;

    private final int readEpoll;
    private final int writeEpoll;
    private final int interruptFd;
    private final WaiterTable readers = new WaiterTable();
    private final WaiterTable writers = new WaiterTable();
    private final AtomicInteger waiting = new AtomicInteger();
    private final AtomicBoolean interruptPending = new AtomicBoolean();

    // Owned by the one M that may block here (N2).
    private final Epoll.Events blockingEvents = new Epoll.Events();
    private int blockingCount;

    private final SpinLock polling = new SpinLock();
    // Guarded by polling.
    private final Epoll.Events pollingEvents = new Epoll.Events();

    private final SpinLock closing = new SpinLock();
    // Guarded by closing.
    private boolean closed;

    private Netpoller(int readEpoll, int writeEpoll, int interruptFd) {
        this.readEpoll = readEpoll;
        this.writeEpoll = writeEpoll;
        this.interruptFd = interruptFd;
    }

    /** Returns null when the process is out of descriptors. */
    public static @Nullable Netpoller open() {
        var poller = new Netpoller(Epoll.create(), Epoll.create(), Epoll.createEventFd());
        if (!Epoll.watch(poller.readEpoll, poller.writeEpoll, Epoll.READABLE)
                || !Epoll.watch(poller.readEpoll, poller.interruptFd, Epoll.READABLE)) {
            poller.close();
            return null;
        }
        // Link each call here, in a goroutine, where waiting for the JDK's locks is harmless.
        poller.interrupt();
        poller.block(1);
        poller.wakeReady();
        return poller;
    }

    /**
     * Has the calling thread unparked once the descriptor is ready. Returns false if the kernel refuses.
     *
     * @param socket the descriptor's owner, if that is known and a read of it has just found nothing
     */
    public boolean beginWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
        if (descriptor < 0) return false;
        Slot slot = (forWriting ? writers : readers).slot(descriptor);
        boolean missed = slot.enter(Thread.currentThread());
        if (socket != null && socket.equals(slot.watched)) {
            if (missed) LockSupport.unpark(Thread.currentThread());
        } else if (!arm(slot, descriptor, forWriting, socket)) {
            slot.leave(Thread.currentThread());
            return false;
        }
        waiting.incrementAndGet();
        return true;
    }

    /** Either way of arming reports readiness that is there already. */
    private boolean arm(Slot slot, int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
        boolean lasts = socket != null && !forWriting;
        int events = (forWriting ? Epoll.WRITABLE : Epoll.READABLE) | (lasts ? Epoll.EDGE : Epoll.ONE_SHOT);
        slot.watched = null;
        if (!Epoll.watch(forWriting ? writeEpoll : readEpoll, descriptor, events)) return false;
        if (lasts) slot.watched = socket;
        return true;
    }

    public void endWait(int descriptor, boolean forWriting) {
        (forWriting ? writers : readers).slot(descriptor).leave(Thread.currentThread());
        waiting.decrementAndGet();
    }

    public int waiting() {
        return waiting.get();
    }

    /** Wakes the waiters of ready descriptors without blocking, unless another thread is doing so (F4, N4). */
    public void poll() {
        if (!polling.tryLock()) return;
        try {
            wake(pollingEvents, pollingEvents.await(readEpoll, 0));
        } finally {
            polling.unlock();
        }
    }

    /**
     * Waits for a ready descriptor or an interrupt, and tells whether one came. It may return early. The caller then
     * calls {@link #wakeReady}, having first taken a P for the waiters to join.
     */
    public boolean block(long nanos) {
        blockingCount = nanos < MILLISECOND
                ? blockingEvents.awaitNanos(readEpoll, nanos)
                : blockingEvents.await(readEpoll, (int) Math.min(nanos / MILLISECOND, Integer.MAX_VALUE));
        for (int i = 0; i < blockingCount; i++) {
            if (blockingEvents.descriptor(i) == interruptFd) {
                // Only here, so that a non-blocking poll cannot swallow an interrupt (N3).
                blockingEvents.consume(interruptFd);
                interruptPending.set(false);
            }
        }
        return blockingCount > 0;
    }

    public void wakeReady() {
        int count = blockingCount;
        blockingCount = 0;
        wake(blockingEvents, count);
    }

    /** Ends the current or the next {@link #block}. Interrupts coalesce (N3). */
    public void interrupt() {
        if (interruptPending.get() || !interruptPending.compareAndSet(false, true)) return;
        closing.lock(); // A late write would reach whichever file has the number next.
        try {
            if (!closed) Epoll.signal(interruptFd);
        } finally {
            closing.unlock();
        }
    }

    /** Comes after the last {@link #block}. */
    public void close() {
        closing.lock();
        boolean first = !closed;
        closed = true;
        closing.unlock();
        if (!first) return;
        polling.lock(); // For good, so that a late poll does not touch the freed memory.
        pollingEvents.free();
        blockingEvents.free();
        for (int descriptor : new int[] {readEpoll, writeEpoll, interruptFd}) {
            if (descriptor >= 0) Epoll.close(descriptor);
        }
    }

    private void wake(Epoll.Events events, int count) {
        boolean writable = false;
        for (int i = 0; i < count; i++) {
            int descriptor = events.descriptor(i);
            if (descriptor == writeEpoll) writable = true;
            else if (descriptor != interruptFd)
                LockSupport.unpark(readers.slot(descriptor).fire());
        }
        if (!writable) return;
        int writes = events.await(writeEpoll, 0);
        for (int i = 0; i < writes; i++)
            LockSupport.unpark(writers.slot(events.descriptor(i)).fire());
    }
}
