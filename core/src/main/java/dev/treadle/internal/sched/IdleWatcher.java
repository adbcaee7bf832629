package dev.treadle.internal.sched;

import dev.treadle.internal.poll.Netpoller;
import dev.treadle.internal.poll.SocketWaits;
import dev.treadle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The role of the one M without a P that waits for the earliest timer and for sockets, on behalf of the idle Ps. So no
 * thread exists just to poll. While jobs hold every P it watches for those Ps too, and so reacts sooner than sysmon.
 *
 * <p>The danger is a timer armed just as the watcher picks its deadline. The watcher first shows itself, with no
 * deadline, and then reads the heaps; whoever arms a timer writes its heap and then looks for the watcher.
 */
public final class IdleWatcher {
    /** The rest of the scheduler, as the watcher sees it. */
    interface Host {
        long earliestTimer();

        boolean isStopped();
    }

    private final Host host;
    private final SocketWaits sockets;
    private final AtomicReference<@Nullable Thread> watching = new AtomicReference<>();

    // Written by the watching M.
    private volatile long until = Clock.NEVER;
    private volatile @Nullable Netpoller blockedIn;

    /** Set by anyone, and cleared by the watching M. */
    private volatile boolean interrupted;

    IdleWatcher(Host host, SocketWaits sockets) {
        this.host = host;
        this.sockets = sockets;
    }

    public boolean isPresent() {
        return watching.get() != null;
    }

    /** Tells whether there is anything to watch for. */
    public boolean isNeeded() {
        return sockets.hasWaiters() || host.earliestTimer() != Clock.NEVER;
    }

    /** Makes the caller the watcher until {@link #end}, unless none is needed, or there is one. */
    boolean tryBegin() {
        if (!isNeeded()) return false;
        if (watching.compareAndSet(null, Thread.currentThread())) return true;
        interruptIfLaterThan(host.earliestTimer());
        return false;
    }

    /** Blocks until a timer is due or a socket is ready, and returns false if it was interrupted instead. */
    boolean await() {
        interrupted = false;
        Netpoller poller = sockets.poller();
        blockedIn = poller; // Pairs with interrupt(), which sets the flag and then reads this.
        long deadline = host.earliestTimer();
        until = deadline;
        while (!interrupted && !host.isStopped()) {
            long left = deadline - Clock.now();
            if (left <= 0) break;
            if (poller == null) {
                Thread.interrupted(); // It would end every park at once.
                LockSupport.parkNanos(this, left);
            } else if (poller.block(left)) {
                break;
            }
        }
        return !interrupted;
    }

    /** Wakes the goroutines whose sockets {@link #await} found ready. The next watcher would overwrite that list. */
    void wakeReadySockets() {
        Netpoller poller = blockedIn;
        if (poller != null) poller.wakeReady();
    }

    void end() {
        until = Clock.NEVER;
        watching.set(null);
    }

    public void interruptIfLaterThan(long deadline) {
        if (deadline < until) interrupt();
    }

    public void interrupt() {
        Thread watcher = watching.get();
        if (watcher == null) return;
        interrupted = true;
        Netpoller poller = blockedIn;
        if (poller == null) LockSupport.unpark(watcher);
        else poller.interrupt();
    }
}
