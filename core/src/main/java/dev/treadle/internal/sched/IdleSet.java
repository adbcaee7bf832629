package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.StackGuard;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The idle Ps and the count of <i>spinning</i> Ms, which hold a P and search for work: the protocol that wakes just enough
 * threads, and loses no wake-up.
 *
 * <p>A producer wakes an M only if a P is idle and nobody spins. The danger is that it reads those counts just before an
 * M, which has already looked at its queue, gives up. So the two sides mirror each other, with a full fence between:
 *
 * <pre>
 * producer:  publish the work           then  read idle Ps and spinners   ({@link #wakeOne})
 * M:         idle its P, stop spinning  then  read every queue again      ({@link #releaseAndRecheck})
 * </pre>
 *
 * One of them must see the other's write. A spinner that finds work looks again too, since producers relied on it, and wakes
 * a successor if there is more. Waking an M for each G would be simpler, and costs a system call for each hand-off.
 */
public final class IdleSet<P extends IdleSet.Member<P>> extends Padded {
    /** A P, as this protocol sees it. Its fields are written under the set's lock. */
    abstract static class Member<P extends Member<P>> extends Padded {
        volatile boolean idle;

        @Nullable
        P nextIdle;

        /** Comes just before it is listed. */
        abstract void becomeIdle();
    }

    /** The rest of the scheduler, as this protocol sees it. */
    interface Host<P> {
        boolean hasWork();

        /** Tells whether there are timers or sockets that no M watches. */
        boolean lacksWatcher();

        /** Gives the P to an M that counts as spinning. Returns false if there is none to be had. */
        boolean startSpinner(P processor);

        /** Follows the taking of an idle P. */
        void leftIdleness();
    }

    private final Host<P> host;
    private final SpinLock lock = new SpinLock();
    private final AtomicInteger spinning = new AtomicInteger();

    /** Last in, first out, since the newest has the warmest caches. */
    @GuardedBy("lock")
    private @Nullable P newest;

    /** Written under the lock. */
    private volatile int count;

    /** A hint that work found no idle P, so that the next M to run out of work should search. */
    private volatile boolean needsSpinning;

    IdleSet(Host<P> host) {
        this.host = host;
    }

    public int count() {
        return count;
    }

    public int spinning() {
        return spinning.get();
    }

    public boolean needsSpinning() {
        return needsSpinning;
    }

    /** Tells whether a P is idle with nobody looking for work for it. */
    public boolean wantsWaking() {
        return count > 0 && spinning.get() == 0;
    }

    /**
     * Starts a spinner if one is needed. The caller has published work, and passed a full fence since. One that came
     * through the JDK may be out of stack, and then leaves this to sysmon: an overflow midway would strand a P.
     */
    public void wakeOne() {
        if (spinning.get() != 0) return;
        if (count == 0) {
            if (!needsSpinning) needsSpinning = true;
        } else if (StackGuard.suffices() && spinning.compareAndSet(0, 1)) {
            startSpinner();
        }
    }

    private void startSpinner() {
        P processor;
        lock.lock();
        try {
            processor = pop();
            if (processor == null) {
                // Under the lock, so that an M that idles its P next does not rely on this spinner.
                needsSpinning = true;
                stopSpinning();
                return;
            }
        } finally {
            lock.unlock();
        }
        host.leftIdleness();
        needsSpinning = false;
        if (!host.startSpinner(processor)) {
            release(processor); // Sysmon tries again while threads are short.
            stopSpinning();
        }
    }

    /** Makes the calling M a spinner, unless half of the busy Ps have one already and none is asked for. */
    boolean tryStartSpinning(int processors) {
        if (!needsSpinning && 2 * spinning.get() >= processors - count) return false;
        startSpinning();
        return true;
    }

    /** Ends a spinner's search, and starts the next if there is more work, which nobody was woken for. */
    void foundWork() {
        stopSpinning(); // Pairs with the producer's fence before wakeOne().
        if (count == 0 || host.hasWork() || host.lacksWatcher()) wakeOne();
    }

    /** Idles the P, and returns one to spin with if work has appeared meanwhile. */
    @Nullable
    P releaseAndRecheck(P processor, boolean wasSpinning) {
        release(processor);
        if (wasSpinning) stopSpinning(); // Pairs with the producer's fence before wakeOne().
        else if (spinning.get() > 0) return null; // That spinner will recheck, or wake a successor.
        if (!host.hasWork()) return null;
        P again = acquire();
        if (again == null) needsSpinning = true;
        else startSpinning();
        return again;
    }

    /** Takes any idle P. */
    public @Nullable P acquire() {
        if (count == 0) return null;
        P processor;
        lock.lock();
        try {
            processor = pop();
        } finally {
            lock.unlock();
        }
        if (processor != null) host.leftIdleness();
        return processor;
    }

    /** Idles a P whose queue is empty. This is a full fence. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    public void release(P processor) {
        if (Invariants.ON && processor.idle) Invariants.broken("a P is idled once");
        processor.becomeIdle();
        lock.lock();
        try {
            processor.idle = true;
            processor.nextIdle = newest;
            newest = processor;
            count++;
        } finally {
            lock.unlock();
        }
    }

    /** Takes one particular P, if it is idle. */
    boolean remove(P wanted) {
        lock.lock();
        try {
            if (!wanted.idle) return false;
            P previous = null;
            for (P at = newest; at != null && !at.equals(wanted); at = at.nextIdle) previous = at;
            unlink(previous, wanted);
            return true;
        } finally {
            lock.unlock();
        }
    }

    private void startSpinning() {
        spinning.incrementAndGet();
        if (needsSpinning) needsSpinning = false;
    }

    private void stopSpinning() {
        int left = spinning.decrementAndGet();
        if (Invariants.ON && left < 0) Invariants.broken("only a spinner stops spinning");
    }

    @GuardedBy("lock")
    private @Nullable P pop() {
        P processor = newest;
        if (processor != null) unlink(null, processor);
        return processor;
    }

    @GuardedBy("lock")
    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void unlink(@Nullable P previous, P processor) {
        if (previous == null) newest = processor.nextIdle;
        else previous.nextIdle = processor.nextIdle;
        processor.nextIdle = null;
        processor.idle = false;
        count--;
    }
}
