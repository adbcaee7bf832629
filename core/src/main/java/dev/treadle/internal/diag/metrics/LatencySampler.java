package dev.treadle.internal.diag.metrics;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.diag.LockWaits;
import dev.treadle.internal.diag.Sampling;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.Clock;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import javax.management.ListenerNotFoundException;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.openmbean.CompositeData;
import org.jspecify.annotations.Nullable;

/** While it is started, times one in eight of the waits for a P and for a lock, and all garbage collection pauses. */
public final class LatencySampler implements Observer, NotificationListener {
    static final LatencyHistogram LATENCIES = new LatencyHistogram();
    static final LatencyHistogram PAUSES = new LatencyHistogram();
    static final AtomicLong LOCK_WAIT_NANOS = new AtomicLong();

    /** As in Go. */
    private static final int PERIOD = 8;

    @GuardedBy("LatencySampler.class")
    private static int users;

    @GuardedBy("LatencySampler.class")
    private static @Nullable LatencySampler running;

    private final Stopwatches runnable = new Stopwatches();
    private final Stopwatches locking = new Stopwatches();

    /** Start times by goroutine, since a {@link Routine} has no room for them. A taken slot skips a sample. */
    private static final class Stopwatches {
        private static final int SLOTS = 1 << 14;

        private final AtomicLongArray ids = new AtomicLongArray(SLOTS);
        // No lock: only the thread that parks, wakes or runs a goroutine touches its slot.
        private final long[] starts = new long[SLOTS];

        void start(long id) {
            int slot = (int) (id % SLOTS);
            if (ids.compareAndSet(slot, 0, id)) starts[slot] = Clock.now();
        }

        /** Returns -1 if it was not started. */
        long stop(long id) {
            int slot = (int) (id % SLOTS);
            if (ids.get(slot) != id) return -1;
            long nanos = Clock.now() - starts[slot];
            ids.setRelease(slot, 0);
            return nanos;
        }
    }

    private LatencySampler() {}

    /** Samples until {@link #stop} has been called as often. */
    public static synchronized void start() {
        if (users++ > 0) return;
        var sampler = new LatencySampler();
        running = sampler;
        // Load the classes that the callbacks need now, since an M must not load one. Until there is a scheduler, do
        // not run them: that would initialize the JDK's virtual threads before the program does.
        var _ = List.of(Sampling.class, LockWaits.class);
        if (!LiveSchedulers.list().isEmpty()) {
            var _ = Stacks.isWaiting(0) || isChosen();
        }
        Observers.add(sampler);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (collector instanceof NotificationEmitter emitter
                    && !collector.getName().endsWith("Cycles")) {
                emitter.addNotificationListener(sampler, null, null);
            }
        }
    }

    public static synchronized void stop() {
        LatencySampler sampler = running;
        if (--users > 0 || sampler == null) return;
        running = null;
        Observers.remove(sampler);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            try {
                if (collector instanceof NotificationEmitter emitter) emitter.removeNotificationListener(sampler);
            } catch (ListenerNotFoundException concurrent) {
                // This bean reports concurrent cycles and not pauses, so it got no listener.
            }
        }
    }

    @Override
    public void created(Routine routine) {
        if (isChosen()) runnable.start(routine.id());
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        if (!queues) return;
        endLockWait(routine);
        if (isChosen()) runnable.start(routine.id());
    }

    @Override
    public void running(Machine machine, Routine routine) {
        endLockWait(routine); // In case it was woken before it had left its M.
        endRunnableWait(routine);
    }

    @Override
    public void absent(Machine machine, Routine routine, @Nullable Processor taken, Absence absence) {
        var _ = runnable.stop(routine.id()); // One that could not be suspended has not waited.
        if (absence == Absence.SUSPENDED && isChosen()) runnable.start(routine.id());
    }

    @Override
    public void granted(Machine machine, Routine routine, Processor processor) {
        endRunnableWait(routine);
    }

    @Override
    public void stopped(Machine machine, Routine routine, int state) {
        var _ = runnable.stop(routine.id()); // It may have ended its turn before it could be suspended.
        if (VirtualThreads.isTerminated(state) || !isChosen()) return;
        if (VirtualThreads.isYielded(state)) runnable.start(routine.id());
        else if (LockWaits.awaitsLock(routine, state)) locking.start(routine.id());
    }

    @Override
    public void handleNotification(Notification notification, @Nullable Object unused) {
        if (notification.getUserData() instanceof CompositeData event
                && event.containsKey("gcInfo")
                && event.get("gcInfo") instanceof CompositeData info
                && info.get("duration") instanceof Long millis) {
            PAUSES.add(millis * 1_000_000);
        }
    }

    private void endRunnableWait(Routine routine) {
        long nanos = runnable.stop(routine.id());
        if (nanos >= 0) LATENCIES.add(nanos);
    }

    private void endLockWait(Routine routine) {
        long nanos = locking.stop(routine.id());
        if (nanos > 0) LOCK_WAIT_NANOS.addAndGet(PERIOD * nanos);
    }

    /** Picks at random, since taking every eighth could always hit the same members of a ring of goroutines. */
    private static boolean isChosen() {
        return Sampling.of(1, PERIOD);
    }
}
