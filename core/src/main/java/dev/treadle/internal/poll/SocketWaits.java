package dev.treadle.internal.poll;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Routine;

import dev.treadle.internal.jdk.JdkPollers;
import dev.treadle.internal.jdk.SpinLock;
import java.io.FileDescriptor;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Ties a scheduler to its netpoller, which it opens when a goroutine first waits for a socket. */
final class SocketWaits {
    /** Routes each wait to the scheduler of the goroutine that waits. */
    static final class Hook implements JdkPollers.Provider {
        @Override
        public boolean beginWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
            Routine routine = Routine.current();
            if (routine == null || !routine.scheduler.sockets.beginWait(descriptor, forWriting, socket)) return false;
            routine.waitReason = WaitReason.IO.code();
            return true;
        }

        @Override
        public boolean endWait(int descriptor, boolean forWriting) {
            Routine routine = Routine.current();
            if (routine == null || routine.waitReason() != WaitReason.IO) return false;
            routine.waitReason = WaitReason.NONE.code();
            Netpoller poller = routine.scheduler.sockets.poller;
            if (poller != null) poller.endWait(descriptor, forWriting);
            return true;
        }
    }

    private final SchedulerCore scheduler;
    private final SpinLock opening = new SpinLock();
    private final AtomicLong declinedWaits = new AtomicLong();
    private volatile @Nullable Netpoller poller;
    private volatile boolean unsupported;

    SocketWaits(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    @Nullable
    Netpoller poller() {
        return poller;
    }

    int waiting() {
        Netpoller open = poller;
        return open == null ? 0 : open.waiting();
    }

    boolean hasWaiters() {
        return waiting() > 0;
    }

    /** Counts the waits that were left to the JDK's pollers, because the kernel refused us or epoll could not be linked. */
    long declinedWaits() {
        return declinedWaits.get();
    }

    /** Wakes the goroutines whose sockets are ready, unless the watcher is there to (F4, N4). */
    boolean poll() {
        Netpoller open = poller;
        if (open == null || open.waiting() == 0 || scheduler.watcher.isPresent()) return false;
        open.poll();
        return true;
    }

    void close() {
        Netpoller open = poller;
        if (open != null) open.close();
    }

    private boolean beginWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
        Netpoller open = poller;
        if (open == null) open = open();
        if (open != null && open.beginWait(descriptor, forWriting, socket)) {
            scheduler.sysmon.wake(); // A pinned waiter without a P leaves no M that would start to watch.
            return true;
        }
        declinedWaits.incrementAndGet();
        return false;
    }

    private @Nullable Netpoller open() {
        if (unsupported) return null;
        Netpoller fresh;
        try {
            fresh = Netpoller.open(); // Loads classes, so outside the lock.
        } catch (LinkageError e) {
            unsupported = true; // The JDK's pollers serve every wait.
            return poller;
        }
        if (fresh == null) return poller;
        opening.lock();
        boolean first = poller == null;
        if (first) poller = fresh;
        opening.unlock();
        if (first) scheduler.watcher.interrupt(); // It may be waiting for timers alone.
        else fresh.close();
        return poller;
    }
}
