package dev.treadle.internal.poll;

import dev.treadle.internal.jdk.Handles;
import java.io.FileDescriptor;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Where a descriptor's waiter and its events meet.
 *
 * <p>An edge-triggered event that comes just before its waiter must not be lost. So a poller that finds no waiter sets
 * {@code missed} and looks for the waiter again, and a waiter stores itself and then reads {@code missed}. Both fields are
 * volatile, so at least one side sees the other.
 */
final class Slot {
    private static final VarHandle WAITER = Handles.field(MethodHandles.lookup(), "waiter", Thread.class);

    /** The socket that the kernel reports on until it closes, if there is one. The JDK lets one thread wait at a time. */
    @Nullable
    FileDescriptor watched;

    private volatile @Nullable Thread waiter;
    private volatile boolean missed;

    /** Returns whether an event has found nobody here since the last wait. */
    boolean enter(Thread thread) {
        waiter = thread;
        if (!missed) return false;
        missed = false;
        return true;
    }

    /** Leaves alone a later waiter, for a descriptor that was closed and reused meanwhile. */
    void leave(Thread thread) {
        if (waiter != null) WAITER.compareAndSet(this, thread, (Thread) null);
    }

    @Nullable
    Thread waiter() {
        return waiter;
    }

    /** Returns the thread that an event wakes. */
    @Nullable
    Thread fire() {
        var thread = (Thread) WAITER.getAndSet(this, (Thread) null);
        if (thread != null) return thread;
        missed = true; // Pairs with the read in enter().
        return (Thread) WAITER.getAndSet(this, (Thread) null);
    }
}
