package dev.treadle.internal.sched;

import static dev.treadle.internal.sched.ProcessorMonitor.SLICE_NANOS;

import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * The responsive policy. A goroutine that is preempted is <i>spent</i> until it next waits or yields by itself.
 *
 * <p>Spent goroutines run when there is nothing else, and new work cuts their turn short. One that was cut short is first
 * in line for the rest of its slice, so that they split their time evenly. While they wait, each P builds up credit for
 * them, and pays it in turns that cannot be cut.
 */
final class SpentQueue extends Padded {
    /** The credit that is worth a turn. Other work waits for about this long. */
    static final long LEAST_CREDIT_NANOS = 2_000_000;
    /** An M that has not yielded after this long has most likely lost its core to another thread. */
    static final long ANSWER_NANOS = 450_000;

    /** Other work earns them a quarter of its time, which makes a fifth of the whole. */
    private static final int CREDIT_DIVISOR = 4;
    /** Lets a producer fill a buffer, where it would otherwise yield for each item. */
    private static final long SHORTEST_TURN_NANOS = 100_000;

    private static final long LINGER_NANOS = 50_000_000;

    private final SchedulerCore scheduler;
    private final SpinLock lock = new SpinLock();
    // Guarded by lock.
    private final RoutineList ordinary = new RoutineList();
    /** Those that hold a lock that someone wants. They get every other turn, so they cannot starve the rest. */
    private final RoutineList favoured = new RoutineList();

    private boolean favouredIsNext;
    private int monitorOwners;

    // Written under lock. The volatile write is the producer's fence in IdleSet's protocol.
    private volatile int size;
    // Set by Ms and sysmon, cleared by sysmon.
    private volatile boolean inUse;
    // Sysmon only.
    private long usedAt = -LINGER_NANOS;

    SpentQueue(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    int size() {
        return size;
    }

    /** Tells whether there have been spent goroutines lately. */
    boolean isInUse() {
        return inUse;
    }

    /** Queues a preempted G that the caller owns. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under lock.
    void push(Routine routine) {
        boolean cutShort = routine.spent && routine.sliceUsedOrWaitingSince < SLICE_NANOS;
        // What it overran comes off its next slice.
        if (!cutShort)
            routine.sliceUsedOrWaitingSince = routine.spent ? (int) (routine.sliceUsedOrWaitingSince - SLICE_NANOS) : 0;
        routine.spent = true;
        TraceHooks.queuedAsSpent(routine);
        if (!inUse) inUse = true;
        lock.lock();
        if (cutShort) ordinary.addFirst(routine);
        else ordinary.addLast(routine);
        routine.favourable = true;
        if (routine.ownsMonitor) monitorOwners++;
        size++;
        lock.unlock();
    }

    @Nullable
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under lock.
    Routine poll() {
        if (size == 0) return null;
        lock.lock();
        Routine routine = favouredIsNext || ordinary.peek() == null ? favoured.poll() : null;
        favouredIsNext = routine == null;
        if (routine == null) {
            routine = ordinary.poll();
            if (routine != null) leaveOrdinary(routine);
        }
        if (routine != null) size--;
        lock.unlock();
        return routine;
    }

    /** Moves a lock's holder ahead, if it waits here. */
    void favour(Routine holder) {
        lock.lock();
        if (holder.favourable && ordinary.remove(holder)) {
            leaveOrdinary(holder);
            favoured.addLast(holder);
        }
        lock.unlock();
    }

    /** The JVM does not say who owns the monitor that a thread waits for, so each owner of one gets its chance. */
    void favourMonitorOwner() {
        lock.lock();
        Routine owner = monitorOwners > 0 && favoured.peek() == null ? ordinary.peek() : null;
        while (owner != null && !owner.ownsMonitor) owner = owner.next;
        lock.unlock();
        if (owner != null) favour(owner);
    }

    private void leaveOrdinary(Routine routine) {
        routine.favourable = false;
        if (routine.ownsMonitor) monitorOwners--;
        routine.ownsMonitor = false;
    }

    void beginTurn(Machine machine, Routine routine) {
        long now = Clock.now();
        long left = SLICE_NANOS - routine.sliceUsedOrWaitingSince;
        long credit = machine.processor == null ? 0 : machine.processor.spentCredit;
        machine.turn.protectedUntil = now + (credit >= LEAST_CREDIT_NANOS ? credit : 0);
        machine.turn.spentUntil = now + left;
        machine.turn.spentSince = now;
    }

    void endTurn(Machine machine, Routine routine) {
        long ran = Clock.now() - machine.turn.spentSince;
        machine.turn.spentSince = Clock.NEVER;
        routine.sliceUsedOrWaitingSince =
                (int) Math.min(routine.sliceUsedOrWaitingSince + ran, SLICE_NANOS + SLICE_NANOS / 2);
        Processor own = machine.processor;
        if (own != null) addCredit(own, -ran);
    }

    /** The running goroutine is spent, and has woken another for which no P is free. */
    void cutOwnTurn(Machine machine) {
        long since = machine.turn.spentSince;
        if (Clock.now() - since >= SHORTEST_TURN_NANOS) cut(machine, machine.lease.word());
    }

    /** Frees a P for work that any of them could run. */
    void cutAnyTurn() {
        for (Processor processor : scheduler.processors.members().all()) {
            Machine machine = processor.machine;
            if (machine != null && cut(machine, machine.lease.word())) return;
        }
    }

    private boolean cut(Machine machine, long word) {
        Turn turn = machine.turn;
        if (Lease.phase(word) != Lease.LENT || turn.spentSince == Clock.NEVER) return false;
        if (machine.lease.isRequested(word) || Clock.now() < turn.protectedUntil) return false;
        machine.lease.requestYield(word);
        return true;
    }

    /** Sysmon only, each round. Returns {@link #isInUse}. */
    boolean review(long now) {
        if (size > 0) usedAt = now;
        boolean used = now - usedAt < LINGER_NANOS;
        if (used != inUse) inUse = used;
        if (!used) return false;
        if (scheduler.idle.count() == 0 && (!scheduler.global.isEmpty() || hasBacklog(now))) cutAnyTurn();
        return true;
    }

    /** Tells whether work waits behind a goroutine that is not spent, or that is slow to yield, and so could be stolen. */
    private boolean hasBacklog(long now) {
        for (Processor processor : scheduler.processors.members().all()) {
            Machine machine = processor.machine;
            if (processor.timers.earliest() <= now - ANSWER_NANOS) return true;
            if (machine == null || machine.turn.spentSince != Clock.NEVER) continue;
            if (processor.timers.earliest() <= now || processor.queue.size() > 0) return true;
            if (processor.queue.peekNext() != null && Thief.keepsRunning(machine)) return true;
        }
        return false;
    }

    /** Sysmon only, for a P that is in a turn: ends a spent goroutine's, or earns them credit. */
    void oversee(Processor processor, Machine machine, long word) {
        Turn turn = machine.turn;
        long now = scheduler.sysmon.now();
        if (turn.spentSince == Clock.NEVER) {
            if (size > 0) addCredit(processor, scheduler.sysmon.elapsed() / CREDIT_DIVISOR);
            return;
        }
        usedAt = now;
        boolean wanted = scheduler.idle.count() == 0
                && now >= turn.protectedUntil
                && (!processor.queue.isEmpty() || processor.timers.earliest() <= now);
        if (wanted || now >= turn.spentUntil) machine.lease.requestYield(word);
    }

    /** Sysmon and the M hardly ever do this at once, and a lost update costs one round's credit. */
    private static void addCredit(Processor processor, long nanos) {
        long credit = processor.spentCredit;
        processor.spentCredit = Math.clamp(credit + nanos, 0, SLICE_NANOS);
    }
}
