package dev.treadle;

import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What the goroutines of an {@link ErrGroup} have thrown, in order. */
final class GroupFailures {
    private final Queue<Throwable> all = new ConcurrentLinkedQueue<>();
    /** Whether any of them is more than a consequence of the group's cancellation. */
    private volatile boolean hasRealFailure;

    private volatile boolean delivered;

    /** Called by the goroutine that failed. Tells whether it was the first. */
    @SuppressWarnings("ReferenceEquality")
    boolean add(Throwable failure, boolean afterCancellation) {
        if (!afterCancellation || !isCausedByCancellation(failure)) hasRealFailure = true;
        all.add(failure);
        return all.peek() == failure;
    }

    /**
     * Throws them if the caller {@code asked}. Otherwise throws only if there is a real failure that was not thrown
     * before.
     */
    void deliver(boolean asked, ContextNode context) {
        if (all.isEmpty() || (!asked && (delivered || !hasRealFailure))) return;
        delivered = true;
        List<Throwable> inOrder = new ArrayList<>(all);
        var failed = new GoroutineFailedException(inOrder.removeFirst());
        inOrder.forEach(failed::addSuppressed);
        if (!hasRealFailure) failed.origin = context.origin(inOrder.size());
        throw failed;
    }

    /** Sockets report an interrupt as a plain SocketException, but leave the flag set. */
    private static boolean isCausedByCancellation(Throwable failure) {
        if (failure instanceof Error) return false;
        if (Thread.currentThread().isInterrupted()) return true;
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Throwable link = failure; link != null && seen.add(link); link = link.getCause()) {
            if (link instanceof CancellationException
                    || link instanceof InterruptedException
                    || link instanceof InterruptedIOException
                    || link instanceof ClosedByInterruptException) {
                return true;
            }
        }
        return false;
    }
}
