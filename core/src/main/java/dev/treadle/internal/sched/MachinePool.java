package dev.treadle.internal.sched;
import dev.treadle.internal.os.ThreadBudget;

import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Every M of a scheduler: creates them within the limits (L4), reuses the idle ones (W5), and retires the spare. */
final class MachinePool {
    /** Long enough to bridge bursts of blocking calls, and short enough that a spike's threads soon go. */
    private static final long KEEP_ALIVE_NANOS = 5_000_000_000L;
    // As fields these exist from the start, and not only once there may be no memory for them.
    private static final String NO_NATIVE_THREAD = "native thread";
    private static final String AT_LIMIT = "the limit of treadle.maxThreads is reached";

    final ThreadBudget budget = new ThreadBudget();

    private final SchedulerCore scheduler;
    private final SpinLock lock = new SpinLock();
    private final AtomicInteger locked = new AtomicInteger();

    // Guarded by lock.
    private final List<Machine> machines = new ArrayList<>();
    private final MachineCounters retired = new MachineCounters();
    private @Nullable Machine newestIdle;
    private int created;

    // Written under lock.
    private volatile int count;
    private volatile int idleCount;
    private volatile boolean stopped;

    private volatile boolean surveyWanted;

    /** Why the last M could not be had, until sysmon has dealt with it. */
    private volatile @Nullable String shortage;

    /** A shortage with nothing to warn of. It is kept apart, so that it hides no other. */
    private volatile boolean retryWanted;

    /** Sums over all Ms, past and present. */
    record Totals(long started, long finished, long steals, int machines, int idleMachines, int created) {}

    MachinePool(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    /** Refuses the last M, since only one that is not locked fires timers and dequeues the locked goroutines. */
    void countLock() {
        int limit = scheduler.options.maxThreads();
        if (locked.incrementAndGet() <= limit - 2) return; // Sysmon counts too.
        countUnlock();
        throw new IllegalStateException(
                "lockOSThread would leave no thread for other goroutines. Raise treadle.maxThreads, which is " + limit
                        + ".");
    }

    void countUnlock() {
        locked.decrementAndGet();
    }

    /** Gives the P to an idle M or a new one. Never throws; returns false if there is no thread to be had. */
    boolean start(Processor processor, boolean spinning) {
        lock.lock();
        Machine idle = newestIdle;
        if (idle != null) unlink(idle);
        lock.unlock();
        if (idle != null) {
            idle.hand(processor, spinning);
            return true;
        }
        if (create(processor, spinning)) return true;
        scheduler.sysmon.wake();
        return false;
    }

    /**
     * Tells whether an M is idle, or a new one is within every limit. It takes no lock and allocates nothing. A no counts
     * as a shortage, so sysmon has the limits read again, and warns once if one of them is reached.
     */
    boolean canStart() {
        return idleCount > 0 || (!isFull() && isWithinBudget());
    }

    boolean hasIdle() {
        return idleCount > 0;
    }

    private boolean create(Processor processor, boolean spinning) {
        Machine machine = null;
        try {
            if (isFull() || !isWithinBudget()) return false;
            machine = enrol();
            if (machine == null) return false;
            machine.hand(processor, spinning);
            machine.start();
            if (machine.poolIndex >= scheduler.maxProcs()) LockSupport.unpark(Observers.awaitsExtraMachine);
            return true;
        } catch (OutOfMemoryError e) {
            if (machine != null) remove(machine);
            noteFailure(e);
            return false;
        } catch (StackOverflowError e) {
            if (machine != null) remove(machine);
            noteShortage(ThreadBudget.NOT_YET); // Sysmon has the stack for it.
            return false;
        }
    }

    /** The JVM throws the same error when the system refuses a thread as when the heap has no room for its object. */
    void noteFailure(OutOfMemoryError error) {
        String message = error.getMessage();
        boolean refused = message != null && message.contains(NO_NATIVE_THREAD);
        if (refused) budget.refused(count, few(), Clock.now());
        else budget.heapWasFull(count, Clock.now());
        noteShortage(refused ? ThreadBudget.REFUSED : ThreadBudget.HEAP_FULL);
    }

    private boolean isWithinBudget() {
        long now = Clock.now();
        if (!surveyWanted && budget.wantsSurvey(count, few(), now)) {
            surveyWanted = true;
            scheduler.sysmon.wakeNow();
        }
        String obstacle = budget.obstacle(count, few(), now);
        if (obstacle != null) noteShortage(obstacle);
        return obstacle == null;
    }

    /** The Ms that need no grant. A program that locks a goroutine to a thread has asked for that thread itself. */
    private int few() {
        return scheduler.maxProcs() + locked.get() + ThreadBudget.FEW;
    }

    private void noteShortage(String reason) {
        if (reason.equals(ThreadBudget.NOT_YET)) retryWanted = true;
        else shortage = reason;
    }

    /** Sysmon only. */
    boolean takeSurveyRequest() {
        if (!surveyWanted) return false;
        surveyWanted = false;
        return budget.wantsSurvey(count, few(), Clock.now());
    }

    int count() {
        return count;
    }

    private @Nullable Machine enrol() {
        lock.lock();
        int number = created++;
        lock.unlock();
        var machine = new Machine(scheduler, number);
        lock.lock();
        try {
            if (isFull()) return null;
            append(machine);
            return machine;
        } finally {
            lock.unlock();
        }
    }

    /** Takes in an M that was made elsewhere. */
    void add(Machine machine) {
        lock.lock();
        try {
            created++;
            append(machine);
        } finally {
            lock.unlock();
        }
    }

    private void append(Machine machine) {
        machine.poolIndex = machines.size();
        machines.add(machine);
        count = machines.size();
    }

    private boolean isFull() {
        if (stopped) return true;
        if (count + 1 < scheduler.options.maxThreads()) return false; // Sysmon counts too.
        shortage = AT_LIMIT;
        return true;
    }

    /** Sysmon only. Returns why an M could not be had since the last call, if that happened. */
    @Nullable
    String takeShortage() {
        String reason = shortage;
        if (reason != null) shortage = null;
        if (!retryWanted) return reason;
        retryWanted = false;
        return reason != null ? reason : ThreadBudget.NOT_YET;
    }

    boolean isShort() {
        return shortage != null || retryWanted;
    }

    /** Parks the calling M until it is handed a P. Returns false if it is to exit instead. */
    boolean park(Machine machine) {
        boolean overBudget = idleCount >= scheduler.maxProcs() && budget.isExceeded(count, few(), Clock.now());
        lock.lock();
        // Some stay idle even then: all the others may be blocked for good.
        boolean running = !stopped && !(overBudget && idleCount >= scheduler.maxProcs());
        if (running) link(machine);
        lock.unlock();
        while (running) {
            long since = System.nanoTime();
            for (long left = KEEP_ALIVE_NANOS; left > 0; left = since + KEEP_ALIVE_NANOS - System.nanoTime()) {
                if (machine.isHanded()) return true;
                if (scheduler.lifecycle.isStopped()) break;
                Thread.interrupted(); // It would end every park at once.
                LockSupport.parkNanos(this, left);
            }
            running = !tryRetire(machine);
        }
        return false;
    }

    private boolean tryRetire(Machine machine) {
        lock.lock();
        // If it is no longer listed, a P is on its way to it.
        boolean retires = machine.idle && (stopped || idleCount > scheduler.maxProcs());
        if (retires) unlink(machine);
        lock.unlock();
        return retires;
    }

    /** Forgets an M that exits, or never started. */
    void remove(Machine machine) {
        lock.lock();
        Machine last = machines.removeLast();
        if (!last.equals(machine)) {
            last.poolIndex = machine.poolIndex;
            machines.set(last.poolIndex, last);
        }
        count = machines.size();
        retired.add(machine.tally);
        lock.unlock();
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

    List<Machine> list() {
        lock.lock();
        try {
            return new ArrayList<>(machines);
        } finally {
            lock.unlock();
        }
    }

    /** Reads all finishes before any start, so that no goroutine's end is counted without its beginning. */
    Totals totals() {
        lock.lock();
        try {
            long finished = retired.finished();
            for (Machine machine : machines) finished += machine.tally.finished();
            long started = retired.started();
            long steals = retired.steals();
            for (Machine machine : machines) {
                started += machine.tally.started();
                steals += machine.tally.steals();
            }
            return new Totals(started, finished, steals, machines.size(), idleCount, created);
        } finally {
            lock.unlock();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under lock.
    private void link(Machine machine) {
        machine.idle = true;
        machine.olderIdle = newestIdle;
        if (newestIdle != null) newestIdle.newerIdle = machine;
        newestIdle = machine;
        idleCount++;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under lock.
    private void unlink(Machine machine) {
        if (machine.newerIdle == null) newestIdle = machine.olderIdle;
        else machine.newerIdle.olderIdle = machine.olderIdle;
        if (machine.olderIdle != null) machine.olderIdle.newerIdle = machine.newerIdle;
        machine.newerIdle = null;
        machine.olderIdle = null;
        machine.idle = false;
        idleCount--;
    }
}
