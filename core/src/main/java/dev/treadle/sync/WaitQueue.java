package dev.treadle.sync;

import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.WaitReason;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Threads that wait in order, with the lock that guards them. A waker removes a node under the lock and wakes it
 * afterwards. A waiter that gives up takes the lock too, and so is either withdrawn or about to be woken, never both.
 */
final class WaitQueue extends SpinLock {
    private @Nullable Node first;
    private @Nullable Node last;

    /** One thread's place. It can queue again once it has been woken or withdrawn. */
    static class Node {
        private final Thread thread = Thread.currentThread();
        // Guarded by the queue's lock.
        private @Nullable Node previous;
        private @Nullable Node next;
        private boolean queued;

        private volatile boolean woken;

        /** Follows its removal. Whatever the waker wrote before is visible to the waiter. */
        final void wake() {
            woken = true;
            LockSupport.unpark(thread);
        }

        /** Under the lock. */
        final @Nullable Node next() {
            return next;
        }
    }

    WaitQueue() {
        Parking.prepare();
        var _ = CancellationWaiter.rang(null); // Loads it too.
    }

    // These need the lock.

    @Nullable
    Node first() {
        return first;
    }

    void addLast(Node node) {
        link(node, last, null);
    }

    void addFirst(Node node) {
        link(node, null, first);
    }

    /** Returns false if the node is no longer queued. */
    boolean remove(Node node) {
        if (!node.queued) return false;
        if (node.previous == null) first = node.next;
        else node.previous.next = node.next;
        if (node.next == null) last = node.previous;
        else node.next.previous = node.previous;
        node.previous = null;
        node.next = null;
        node.queued = false;
        return true;
    }

    /** Removes every node, and returns the first of them for {@link #wakeAll}. */
    @Nullable
    Node removeAll() {
        Node all = first;
        for (Node node = all; node != null; node = node.next) node.queued = false;
        first = null;
        last = null;
        return all;
    }

    private void link(Node node, @Nullable Node previous, @Nullable Node next) {
        node.woken = false;
        node.queued = true;
        node.previous = previous;
        node.next = next;
        if (previous == null) first = node;
        else previous.next = node;
        if (next == null) last = node;
        else next.previous = node;
    }

    // These are called without it.

    /** Returns false if the node is no longer queued. */
    boolean withdraw(Node node) {
        lock();
        boolean withdrawn = remove(node);
        unlock();
        return withdrawn;
    }

    static void wakeAll(@Nullable Node all) {
        for (Node node = all; node != null; ) {
            Node following = node.next;
            node.wake();
            node = following;
        }
    }

    /** Returns false if an interrupt or the deadline comes before the wake-up. The caller must then try to remove it. */
    static boolean await(Node node, Object blocker, WaitReason reason, long deadline) {
        return await(node, blocker, reason, deadline, null);
    }

    static boolean await(
            Node node, Object blocker, WaitReason reason, long deadline, @Nullable CancellationWaiter alarm) {
        while (!node.woken) {
            if (CancellationWaiter.rang(alarm) || !Parking.park(blocker, reason, deadline)) return false;
        }
        return true;
    }

    /** Waits for the wake-up whatever happens, as a node must that someone else has removed. An interrupt stays set. */
    static void awaitUninterruptibly(Node node, Object blocker, WaitReason reason) {
        boolean interrupted = false;
        while (!await(node, blocker, reason, Long.MAX_VALUE)) interrupted |= Thread.interrupted();
        if (interrupted) Thread.currentThread().interrupt();
    }
}
