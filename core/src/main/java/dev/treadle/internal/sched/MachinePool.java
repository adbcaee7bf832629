package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.SpinLock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Every M of a scheduler: creates them up to the limit (L4), reuses the idle ones (W5), and retires the spare. */
final class MachinePool {
    /** Long enough to bridge bursts of blocking calls, and short enough that a spike's threads soon go. */
    private static final long KEEP_ALIVE_NANOS = 5_000_000_000L;
    // As fields these exist from the start, and not only once there may be no memory for them.
    private static final String REFUSED = "the system refused a new thread";
    private static final String AT_LIMIT = "the limit of treadle.maxThreads is reached";

    private final SchedulerCore scheduler;
    private final SpinLock lock = new SpinLock();
    private final AtomicInteger locked = new AtomicInteger();

    // Guarded by lock.
    private final List<Machine> machines = new ArrayList<>();
    private final Tally retired = new Tally();
    private @Nullable Machine newestIdle;
    private int idleCount;
    private int created;
    private boolean stopped;

    /** Why the last M could not be had, until sysmon has dealt with it. */
    private volatile @Nullable String shortage;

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

    private boolean create(Processor processor, boolean spinning) {
        Machine machine = null;
        try {
            machine = enrol();
            if (machine == null) return false;
            machine.hand(processor, spinning);
            machine.start();
            if (machine.poolIndex >= scheduler.maxProcs()) LockSupport.unpark(Observers.awaitsExtraMachine);
            return true;
        } catch (OutOfMemoryError | StackOverflowError refused) {
            if (machine != null) remove(machine);
            shortage = REFUSED;
            return false;
        }
    }

    private @Nullable Machine enrol() {
        lock.lock();
        int number = created;
        boolean full = isFull();
        if (!full) created++;
        lock.unlock();
        if (full) return null;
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
    }

    private boolean isFull() {
        if (stopped) return true;
        if (machines.size() + 1 < scheduler.options.maxThreads()) return false; // Sysmon counts too.
        shortage = AT_LIMIT;
        return true;
    }

    /** Sysmon only. Returns why an M could not be had since the last call, if that happened. */
    @Nullable
    String takeShortage() {
        String reason = shortage;
        if (reason != null) shortage = null;
        return reason;
    }

    boolean isShort() {
        return shortage != null;
    }

    /** Parks the calling M until it is handed a P. Returns false if it is to exit instead. */
    boolean park(Machine machine) {
        lock.lock();
        boolean running = !stopped;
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

    private void link(Machine machine) {
        machine.idle = true;
        machine.olderIdle = newestIdle;
        if (newestIdle != null) newestIdle.newerIdle = machine;
        newestIdle = machine;
        idleCount++;
    }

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
