package dev.treadle.internal.poll;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.os.KernelPoller;
import java.io.FileDescriptor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One scheduler's waits for sockets. It has no thread: Ms and sysmon poll it, and a ready descriptor unparks its waiter.
 *
 * <p>Each wait arms its descriptor for one level-triggered event. So readiness that came first is not lost, and a number that
 * was closed and reused needs no deregistration, which matters because the JDK tells us of no close. A wait that ends otherwise leaves
 * the descriptor armed; at worst that wakes a later waiter, which tries its call and waits again. A reader of a
 * {@linkplain dev.treadle.internal.jdk.SocketIdentity known socket} saves that system call: it arms the descriptor once,
 * edge-triggered, as Go does.
 */
public final class Netpoller implements KernelPoller.ReadyListener {
    private final KernelPoller kernel;
    private final WaiterTable readers = new WaiterTable();
    private final WaiterTable writers = new WaiterTable();
    private final AtomicInteger waiting = new AtomicInteger();
    private final AtomicBoolean interruptPending = new AtomicBoolean();

    /** Only one M at a time blocks here, and this is its buffer. */
    private final KernelPoller.EventBatch blockingEvents;

    private final SpinLock polling = new SpinLock();

    /** Null once it has been freed. */
    @GuardedBy("polling")
    private KernelPoller.@Nullable EventBatch pollingEvents;

    private final SpinLock closing = new SpinLock();

    @GuardedBy("closing")
    private boolean closed;

    private Netpoller(KernelPoller kernel) {
        this.kernel = kernel;
        this.blockingEvents = kernel.newBatch();
        this.pollingEvents = kernel.newBatch();
    }

    /** Returns null when the process is out of descriptors. */
    public static @Nullable Netpoller open() {
        KernelPoller kernel = KernelPoller.open();
        if (kernel == null) return null;
        var poller = new Netpoller(kernel);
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
        Slot slot = slot(descriptor, forWriting);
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
        boolean edgeTriggered = socket != null && !forWriting;
        slot.watched = null;
        if (!kernel.arm(descriptor, forWriting, edgeTriggered)) return false;
        if (edgeTriggered) slot.watched = socket;
        return true;
    }

    public void endWait(int descriptor, boolean forWriting) {
        slot(descriptor, forWriting).leave(Thread.currentThread());
        waiting.decrementAndGet();
    }

    public int waiting() {
        return waiting.get();
    }

    /** Wakes the waiters of ready descriptors without blocking, unless another thread is doing so. */
    public void poll() {
        if (!polling.tryLock()) return;
        try {
            if (pollingEvents != null && pollingEvents.await(0)) pollingEvents.drain(this);
        } finally {
            polling.unlock();
        }
    }

    /**
     * Waits for a ready descriptor or an interrupt, and tells whether one came. It may return early. The caller then
     * calls {@link #wakeReady}, having first taken a P for the waiters to join.
     */
    public boolean block(long nanos) {
        boolean came = blockingEvents.await(nanos);
        // Only here, so that a non-blocking poll cannot swallow an interrupt.
        if (blockingEvents.takeInterrupt()) interruptPending.set(false);
        return came;
    }

    public void wakeReady() {
        blockingEvents.drain(this);
    }

    @Override
    public void ready(int descriptor, boolean forWriting) {
        LockSupport.unpark(slot(descriptor, forWriting).fire());
    }

    /** Ends the current or the next {@link #block}. Several interrupts count as one. */
    public void interrupt() {
        if (interruptPending.get() || !interruptPending.compareAndSet(false, true)) return;
        closing.lock(); // A late write would reach whichever file has the number next.
        try {
            if (!closed) kernel.interrupt();
        } finally {
            closing.unlock();
        }
    }

    /** Comes after the last {@link #block}. */
    public void close() {
        closing.lock();
        try {
            if (closed) return;
            closed = true;
        } finally {
            closing.unlock();
        }
        polling.lock();
        try {
            if (pollingEvents != null) pollingEvents.free();
            pollingEvents = null;
        } finally {
            polling.unlock();
        }
        blockingEvents.free();
        kernel.close();
    }

    private Slot slot(int descriptor, boolean forWriting) {
        return (forWriting ? writers : readers).slot(descriptor);
    }
}
