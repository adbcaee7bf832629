package dev.treadle.internal.sched;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.os.ThreadBudget;
import dev.treadle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Every M of a scheduler: creates them within the limits, reuses the idle ones, newest first, and retires the spare. */
public final class MachinePool {
    /** Long enough to bridge bursts of blocking calls, and short enough that a spike's threads soon go. */
    private static final long KEEP_ALIVE_NANOS = 5_000_000_000L;

    // As fields these exist from the start, and not only once there may be no memory for them.
    private static final String NO_NATIVE_THREAD = "native thread";
    private static final String AT_LIMIT = "the limit of treadle.maxThreads is reached";

    private final SchedulerCore scheduler;
    private final int maxThreads;
    private final ThreadBudget budget = new ThreadBudget();
    private final AtomicInteger locked = new AtomicInteger();
    private final SpinLock lock = new SpinLock();

    @GuardedBy("lock")
    private final List<Machine> machines = new ArrayList<>();

    @GuardedBy("lock")
    private final MachineCounters retired = new MachineCounters();

    @GuardedBy("lock")
    private @Nullable Entry newestIdle;

    @GuardedBy("lock")
    private int created;

    // Written under the lock.
    private volatile int count;
    private volatile int idleCount;
    private volatile boolean stopped;

    // Set by anyone, and cleared by sysmon.
    private volatile boolean surveyWanted;
    /** Why the last M could not be had. */
    private volatile @Nullable String shortage;
    /** A shortage with nothing to warn of. It is kept apart, so that it hides no other. */
    private volatile boolean retryWanted;

    /** Sums over all Ms, past and present. */
    public record Totals(long started, long finished, long steals, int machines, int idleMachines, int created) {}

    /** One M's place in the pool, which is used under the pool's lock. */
    static final class Entry {
        private final Machine machine;
        private int index;
        private boolean idle;
        private @Nullable Entry olderIdle;
        private @Nullable Entry newerIdle;

        Entry(Machine machine) {
            this.machine = machine;
        }
    }

    MachinePool(SchedulerCore scheduler) {
        this.scheduler = scheduler;
        this.maxThreads = scheduler.options().maxThreads();
    }

    /** Gives the P to an idle M or a new one. Never throws; returns false if there is no thread to be had. */
    boolean start(Processor processor, boolean spinning) {
        Entry idle;
        lock.lock();
        try {
            idle = newestIdle;
            if (idle != null) unlink(idle);
        } finally {
            lock.unlock();
        }
        if (idle != null) {
            idle.machine.hand(processor, spinning);
            return true;
        }
        if (create(processor, spinning)) return true;
        scheduler.monitor.wake();
        return false;
    }

    private boolean create(Processor processor, boolean spinning) {
        Machine listed = null;
        try {
            if (isFull() || !isWithinBudget()) return false;
            var machine = new Machine(scheduler, nextNumber());
            if (!add(machine)) return false;
            listed = machine;
            machine.hand(processor, spinning);
            machine.start();
            if (count > scheduler.maxProcs()) LockSupport.unpark(Observers.awaitsExtraMachine);
            return true;
        } catch (OutOfMemoryError e) {
            if (listed != null) remove(listed);
            noteFailure(e);
            return false;
        } catch (StackOverflowError e) {
            if (listed != null) remove(listed);
            noteShortage(ThreadBudget.NOT_YET); // Sysmon has the stack for it.
            return false;
        }
    }

    int nextNumber() {
        lock.lock();
        try {
            return created++;
        } finally {
            lock.unlock();
        }
    }

    /** Lists a new M, unless the pool has filled up meanwhile. */
    boolean add(Machine machine) {
        lock.lock();
        try {
            if (isFull()) return false;
            machine.poolEntry.index = machines.size();
            machines.add(machine);
            count = machines.size();
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Forgets an M that exits, or never started. */
    void remove(Machine machine) {
        lock.lock();
        try {
            Machine last = machines.removeLast();
            if (!last.equals(machine)) {
                last.poolEntry.index = machine.poolEntry.index;
                machines.set(last.poolEntry.index, last);
            }
            count = machines.size();
            retired.add(machine.counters);
        } finally {
            lock.unlock();
        }
    }

    /** Parks the calling M until it is handed a P. Returns false if it is to exit instead. */
    boolean park(Machine machine) {
        if (!tryIdle(machine.poolEntry)) return false;
        do {
            long since = System.nanoTime();
            for (long left = KEEP_ALIVE_NANOS; left > 0; left = since + KEEP_ALIVE_NANOS - System.nanoTime()) {
                if (machine.isHanded()) return true;
                if (scheduler.lifecycle.isStopped()) break;
                Thread.interrupted(); // It would end every park at once.
                LockSupport.parkNanos(this, left);
            }
        } while (!tryRetire(machine.poolEntry));
        return false;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
    private boolean tryIdle(Entry entry) {
        boolean overBudget = idleCount >= scheduler.maxProcs() && budget.isExceeded(count, few(), Clock.now());
        lock.lock();
        try {
            // Some stay idle even over the budget: all the others may be blocked for good.
            if (stopped || (overBudget && idleCount >= scheduler.maxProcs())) return false;
            entry.idle = true;
            entry.olderIdle = newestIdle;
            if (newestIdle != null) newestIdle.newerIdle = entry;
            newestIdle = entry;
            idleCount++;
            return true;
        } finally {
            lock.unlock();
        }
    }

    private boolean tryRetire(Entry entry) {
        lock.lock();
        try {
            // If it is no longer idle, a P is on its way to it.
            boolean retires = entry.idle && (stopped || idleCount > scheduler.maxProcs());
            if (retires) unlink(entry);
            return retires;
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void unlink(Entry entry) {
        if (entry.newerIdle == null) newestIdle = entry.olderIdle;
        else entry.newerIdle.olderIdle = entry.olderIdle;
        if (entry.olderIdle != null) entry.olderIdle.newerIdle = entry.newerIdle;
        entry.newerIdle = null;
        entry.olderIdle = null;
        entry.idle = false;
        idleCount--;
    }

    /** Refuses new Ms, and returns those that must still be waited for. */
    List<Machine> stop() {
        lock.lock();
        try {
            stopped = true;
            return new ArrayList<>(machines);
        } finally {
            lock.unlock();
        }
    }

    public List<Machine> list() {
        lock.lock();
        try {
            return new ArrayList<>(machines);
        } finally {
            lock.unlock();
        }
    }

    public int count() {
        return count;
    }

    public boolean hasIdle() {
        return idleCount > 0;
    }

    /** Reads all finishes before any start, so that no goroutine's end is counted without its beginning. */
    public Totals totals() {
        lock.lock();
        try {
            long finished = retired.finished();
            for (Machine machine : machines) finished += machine.counters.finished();
            long started = retired.started();
            long steals = retired.steals();
            for (Machine machine : machines) {
                started += machine.counters.started();
                steals += machine.counters.steals();
            }
            return new Totals(started, finished, steals, machines.size(), idleCount, created);
        } finally {
            lock.unlock();
        }
    }

    // The limits.

    /**
     * Tells whether an M is idle, or a new one is within every limit. It takes no lock and allocates nothing. A no counts
     * as a shortage, so sysmon has the limits read again, and warns once if one of them is reached.
     */
    public boolean canStart() {
        return idleCount > 0 || (!isFull() && isWithinBudget());
    }

    /** Refuses the last M, since only one that is not locked fires timers and dequeues the locked goroutines. */
    void countLock() {
        if (locked.incrementAndGet() <= maxThreads - 2) return; // Sysmon counts too.
        countUnlock();
        throw new IllegalStateException("lockOSThread would leave no thread for other goroutines."
                + " Raise treadle.maxThreads, which is " + maxThreads + ".");
    }

    void countUnlock() {
        locked.decrementAndGet();
    }

    private boolean isFull() {
        if (stopped) return true;
        if (count + 1 < maxThreads) return false; // Sysmon counts too.
        shortage = AT_LIMIT;
        return true;
    }

    private boolean isWithinBudget() {
        long now = Clock.now();
        if (!surveyWanted && budget.wantsSurvey(count, few(), now)) {
            surveyWanted = true;
            scheduler.monitor.wakeNow();
        }
        String obstacle = budget.obstacle(count, few(), now);
        if (obstacle != null) noteShortage(obstacle);
        return obstacle == null;
    }

    /** The Ms that need no grant. A program that locks a goroutine to a thread has asked for that thread itself. */
    private int few() {
        return scheduler.maxProcs() + locked.get() + ThreadBudget.FEW;
    }

    public ThreadBudget budget() {
        return budget;
    }

    /** The JVM throws the same error when the system refuses a thread as when the heap has no room for its object. */
    public void noteFailure(OutOfMemoryError error) {
        String message = error.getMessage();
        boolean refused = message != null && message.contains(NO_NATIVE_THREAD);
        if (refused) budget.refused(count, few(), Clock.now());
        else budget.heapWasFull(count, Clock.now());
        noteShortage(refused ? ThreadBudget.REFUSED : ThreadBudget.HEAP_FULL);
    }

    private void noteShortage(String reason) {
        if (reason.equals(ThreadBudget.NOT_YET)) retryWanted = true;
        else shortage = reason;
    }

    public boolean isShort() {
        return shortage != null || retryWanted;
    }

    /** Tells whether the system's limits are to be read again. */
    public boolean takeSurveyRequest() {
        if (!surveyWanted) return false;
        surveyWanted = false;
        return budget.wantsSurvey(count, few(), Clock.now());
    }

    /** Returns why an M could not be had since the last call, if that happened. */
    public @Nullable String takeShortage() {
        String reason = shortage;
        if (reason != null) shortage = null;
        if (!retryWanted) return reason;
        retryWanted = false;
        return reason != null ? reason : ThreadBudget.NOT_YET;
    }
}
