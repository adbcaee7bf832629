package dev.treadle.internal.diag.profile;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.LockWaits;
import dev.treadle.internal.diag.Sampling;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Records a block or a mutex profile: it samples the waits that begin and end while it is on, and scales them up. A
 * wait for a lock is charged to the unlocker's stack. The JVM does not say who left a monitor, so a wait for one is
 * charged to the waiter's. Either way, a sample is labelled with the waiter's scheduling group.
 */
public final class ContentionProfiler implements Observer, Profiler {
    /** About what a stack costs, so that recording takes no longer than the waits themselves. */
    public static final long DEFAULT_BLOCK_NANOS = 10_000;

    private static final int STRIPES = 64;
    private static final int MOST_STACKS = 100_000;

    private final boolean locksOnly;
    /** Go's block rate in nanoseconds, or its mutex fraction. */
    private final long rate;

    private final long startedAt = Clock.now();
    private volatile long endedAt = Clock.NEVER;
    private final Stripe[] waits = new Stripe[STRIPES];
    private final SpinLock lock = new SpinLock();
    // For each stack, the number of waits and their nanoseconds.
    @GuardedBy("lock")
    private final Map<Site, double[]> totals = new HashMap<>();

    /** A record's own methods would be linked on an M. */
    private record Site(String group, List<StackTraceElement> stack) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Site site && group.equals(site.group) && stack.equals(site.stack);
        }

        @Override
        public int hashCode() {
            return 31 * group.hashCode() + stack.hashCode();
        }
    }

    /** Needs no lock: only the thread that parks, wakes or runs its goroutine touches it. */
    private static final class Wait {
        final long start = Clock.now();
        long end;
        boolean monitor;
    }

    private static final class Stripe extends SpinLock {
        @GuardedBy("this")
        private final Map<Long, Wait> byId = new HashMap<>();

        /** Stores a wait, or none, and returns the one before. */
        @Nullable
        Wait swap(long id, @Nullable Wait wait) {
            lock();
            try {
                return wait == null ? byId.remove(id) : byId.put(id, wait);
            } finally {
                unlock();
            }
        }
    }

    private ContentionProfiler(boolean locksOnly, long rate) {
        if (rate < 1) throw new IllegalArgumentException("A profile's rate must be positive, but is " + rate);
        this.locksOnly = locksOnly;
        this.rate = rate;
        Arrays.setAll(waits, _ -> new Stripe());
        // Load the classes that the callbacks need now, since an M must not load one.
        var _ = waits[0].swap(0, new Wait());
        var _ = Stacks.isWaiting(0) || LockWaits.isLock(this) || weight(1) > 0;
        add("", new StackTraceElement[0], 0, 0);
    }

    /** Records each wait of at least this long, and shorter ones in proportion. */
    public static ContentionProfiler block(long nanos) {
        return start(new ContentionProfiler(false, nanos));
    }

    /** Records one wait for a lock in {@code fraction}. */
    public static ContentionProfiler mutex(long fraction) {
        return start(new ContentionProfiler(true, fraction));
    }

    @Override
    public void stopped(Machine machine, Routine routine, int state) {
        if (VirtualThreads.isTerminated(state) || VirtualThreads.isYielded(state)) return;
        WaitReason reason = routine.waitReason();
        if (locksOnly ? !LockWaits.awaitsLock(routine, state) : reason == WaitReason.SLEEP || reason == WaitReason.IO)
            return;
        try {
            var wait = new Wait();
            wait.monitor = VirtualThreads.isBlockedOnMonitor(state);
            var _ = stripe(routine).swap(routine.id(), wait);
        } catch (OutOfMemoryError e) {
            // A lost sample.
        }
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        try {
            Wait wait = queues ? stripe(routine).swap(routine.id(), null) : null;
            if (wait == null) return;
            wait.end = Clock.now();
            // If an M woke it, its wait timed out, and there is no unlocker to charge.
            if (locksOnly && !wait.monitor && !(Thread.currentThread() instanceof Machine)) {
                double weight = weight(wait.end - wait.start);
                if (weight > 0)
                    add(routine.groupName(), new Throwable().getStackTrace(), weight, wait.end - wait.start);
            } else {
                var _ = stripe(routine).swap(routine.id(), wait);
            }
        } catch (OutOfMemoryError | StackOverflowError e) {
            // A lost sample.
        }
    }

    @Override
    public void running(Machine machine, Routine routine) {
        try {
            Wait wait = stripe(routine).swap(routine.id(), null);
            if (wait == null || wait.end == 0) return; // It was woken before it had left its M.
            double weight = weight(wait.end - wait.start);
            StackTraceElement[] stack = weight > 0 ? Stacks.beforeStep(routine.thread()) : null;
            if (stack != null) add(routine.groupName(), stack, weight, wait.end - wait.start);
        } catch (OutOfMemoryError e) {
            // A lost sample.
        }
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        Map<Site, double[]> copy = new HashMap<>();
        lock.lock();
        try {
            copy.putAll(totals);
        } finally {
            lock.unlock();
        }
        var profile = new Pprof("contentions/count", "delay/nanoseconds");
        profile.setDuration(Math.min(endedAt, Clock.now()) - startedAt);
        copy.forEach((site, total) -> {
            List<StackTraceElement> raw = site.stack();
            List<StackTraceElement> stack = Frames.visible(raw.toArray(StackTraceElement[]::new));
            stack.removeIf(frame -> Frames.method(frame).endsWith(".LockSupport.unpark"));
            String wait = Frames.jdkWait(stack);
            if (raw.isEmpty() || wait.equals(WaitReason.SLEEP.label()) || wait.equals(WaitReason.IO.label())) return;
            profile.add(site.group(), stack, Math.round(total[0]), Math.round(total[1]));
        });
        profile.writeTo(out);
    }

    @Override
    public void close() {
        Observers.remove(this);
        endedAt = Math.min(endedAt, Clock.now());
    }

    private static ContentionProfiler start(ContentionProfiler profile) {
        Observers.add(profile);
        return profile;
    }

    private Stripe stripe(Routine routine) {
        return waits[(int) (routine.id() % STRIPES)];
    }

    /** Returns how many waits this one stands for, or 0 if it is not sampled. */
    private double weight(long nanos) {
        long chances = locksOnly ? 1 : Math.clamp(nanos, 1, rate);
        return Sampling.of(chances, rate) ? (double) rate / chances : 0;
    }

    private void add(String group, StackTraceElement[] stack, double weight, long nanos) {
        var key = new Site(group, Arrays.asList(stack));
        lock.lock();
        try {
            double[] total = totals.get(key);
            if (total == null) {
                if (totals.size() >= MOST_STACKS) return;
                total = new double[2];
                totals.put(key, total);
            }
            total[0] += weight;
            total[1] += weight * nanos;
        } finally {
            lock.unlock();
        }
    }
}
