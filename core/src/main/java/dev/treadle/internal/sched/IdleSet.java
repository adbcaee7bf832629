package dev.treadle.internal.sched;
import dev.treadle.internal.trace.Regions;

import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.jdk.StackGuard;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The idle Ps and the count of spinning Ms: the protocol that wakes just enough threads, and loses no wake-up (W1 to W4).
 *
 * <p>A producer wakes an M only if a P is idle and nobody spins. The danger is that it reads those counts just before an
 * M, which has already looked at its queue, gives up. So the two sides mirror each other, with a full fence between:
 *
 * <pre>
 * producer:  publish the work        then  read idle Ps and spinners   ({@link #wakeOne})
 * M:         idle its P, stop spinning  then  read every queue again   ({@link #releaseAndRecheck})
 * </pre>
 *
 * One of them must see the other's write. A spinner that finds work wakes its successor (W2), since producers relied on
 * it. Waking an M for each G would be simpler, and costs a system call for each hand-off.
 */
final class IdleSet extends Padded {
    /** The rest of the scheduler, as this protocol sees it. */
    interface Surroundings {
        boolean hasWork();

        /** Gives the P to an M that counts as spinning. Returns false if there is none to be had. */
        boolean startSpinner(Processor processor);

        /** Follows the taking of the first P. */
        void leftIdleness();
    }

    private final Surroundings surroundings;
    private final SpinLock lock = new SpinLock();
    private final AtomicInteger spinning = new AtomicInteger();

    // Guarded by lock. Last in, first out (W5).
    private @Nullable Processor newest;
    // Written under lock.
    private volatile int count;
    // A hint that work found no idle P (W4).
    private volatile boolean needsSpinning;

    IdleSet(Surroundings surroundings) {
        this.surroundings = surroundings;
    }

    int count() {
        return count;
    }

    int spinning() {
        return spinning.get();
    }

    boolean needsSpinning() {
        return needsSpinning;
    }

    /** Tells whether a P is idle with nobody looking for work for it. */
    boolean wantsWaking() {
        return count > 0 && spinning.get() == 0;
    }

    /**
     * W1. The caller has published work, and passed a full fence since. One that came through the JDK may be out of stack,
     * and then leaves this to sysmon: an overflow midway would strand a P, and a spinner that nobody started.
     */
    void wakeOne() {
        if (spinning.get() != 0) return;
        if (count == 0) {
            if (!needsSpinning) needsSpinning = true;
        } else if (StackGuard.suffices() && spinning.compareAndSet(0, 1)) {
            startSpinner();
        }
    }

    private void startSpinner() {
        lock.lock();
        Processor processor = pop();
        if (processor == null) {
            // Under the lock, so that an M that idles its P next does not rely on this spinner.
            needsSpinning = true;
            spinning.decrementAndGet();
        }
        lock.unlock();
        if (processor == null) return;
        surroundings.leftIdleness();
        needsSpinning = false;
        if (!surroundings.startSpinner(processor)) {
            release(processor); // Sysmon tries again while threads are short.
            spinning.decrementAndGet();
        }
    }

    /** Makes the calling M a spinner, unless half of the busy Ps have one already (F5) and none is asked for (W4). */
    boolean tryStartSpinning(int processors) {
        if (!needsSpinning && 2 * spinning.get() >= processors - count) return false;
        startSpinning();
        return true;
    }

    /** W2. */
    void foundWork() {
        spinning.decrementAndGet();
        wakeOne();
    }

    /** W3. Idles the P, and returns one to spin with if work has appeared meanwhile. */
    @Nullable
    Processor releaseAndRecheck(Processor processor, boolean wasSpinning) {
        release(processor);
        if (wasSpinning) spinning.decrementAndGet(); // Pairs with the producer's fence before wakeOne().
        else if (spinning.get() > 0) return null; // That spinner's own recheck, or its W2, comes later.
        if (!surroundings.hasWork()) return null;
        Processor again = acquire();
        if (again == null) needsSpinning = true;
        else startSpinning();
        return again;
    }

    @Nullable
    Processor acquire() {
        if (count == 0) return null;
        lock.lock();
        Processor processor = pop();
        lock.unlock();
        if (processor != null) surroundings.leftIdleness();
        return processor;
    }

    /** Idles a P whose queue is empty. This is a full fence. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under lock.
    void release(Processor processor) {
        Regions.idled(processor);
        processor.machine = null;
        lock.lock();
        processor.idle = true;
        processor.nextIdle = newest;
        newest = processor;
        count++;
        lock.unlock();
    }

    /** Takes one particular P, if it is idle (P7). */
    boolean remove(Processor wanted) {
        lock.lock();
        boolean found = wanted.idle;
        Processor previous = null;
        for (Processor at = newest; found && at != null && !at.equals(wanted); at = at.nextIdle) previous = at;
        if (found) unlink(previous, wanted);
        lock.unlock();
        return found;
    }

    private void startSpinning() {
        spinning.incrementAndGet();
        if (needsSpinning) needsSpinning = false;
    }

    private @Nullable Processor pop() {
        Processor processor = newest;
        if (processor != null) unlink(null, processor);
        return processor;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under lock.
    private void unlink(@Nullable Processor previous, Processor processor) {
        if (previous == null) newest = processor.nextIdle;
        else previous.nextIdle = processor.nextIdle;
        processor.nextIdle = null;
        processor.idle = false;
        count--;
    }
}
