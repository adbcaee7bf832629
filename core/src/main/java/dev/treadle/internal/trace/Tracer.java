package dev.treadle.internal.trace;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sched.Turn;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Machine;

import dev.treadle.internal.jdk.VirtualThreads;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Writes the transitions of every scheduler to a journal (O7). */
final class Tracer implements Observer {
    private static final Events NOWHERE = (_, _, _, _, _, _) -> {};

    private final Journal journal;
    private final TaskNames tasks;

    /** The observer and the hooks are switched on one after the other, and a recording must have all or nothing. */
    private volatile boolean open;

    Tracer(Journal journal, TaskNames tasks) {
        this.journal = journal;
        this.tasks = tasks;
    }

    void open() {
        open = true;
    }

    @Override
    public void created(Routine routine) {
        String task;
        try {
            task = tasks.ofNew(routine);
        } catch (OutOfMemoryError | StackOverflowError e) {
            task = "";
        }
        Events out = events(Machine.current());
        out.add(EventKind.CREATE, routine.scheduler.number, 0, routine.id(), routine.creatorId(), task);
        addName(out, routine);
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        if (queues) return;
        Machine machine = Machine.current();
        if (machine != null && routine.equals(machine.routine)) return; // It yields, or finds its permit.
        events(machine).add(EventKind.EARLY_WAKE, routine.scheduler.number, 0, routine.id(), waker(machine), "");
    }

    void queued(Routine routine, String queue, int processor) {
        Machine machine = Machine.current();
        events(machine)
                .add(EventKind.ENQUEUE, routine.scheduler.number, processor, routine.id(), waker(machine), queue);
    }

    @Override
    public void running(Machine machine, Routine routine) {
        Processor own = machine.processor;
        if (own != null) events(machine).add(EventKind.RUN, routine.scheduler.number, own.id, routine.id(), 0, "");
    }

    @Override
    public void stopped(Machine machine, Routine routine, int state) {
        Events out = events(machine);
        int scheduler = routine.scheduler.number;
        if (VirtualThreads.isTerminated(state)) {
            addName(out, routine);
            out.add(EventKind.END, scheduler, 0, routine.id(), 0, "");
        } else if (VirtualThreads.isYielded(state)) {
            EventKind kind = machine.turn.yielding == Turn.Yield.PREEMPTED ? EventKind.PREEMPT : EventKind.YIELD;
            out.add(kind, scheduler, 0, routine.id(), 0, "");
        } else {
            out.add(EventKind.BLOCK, scheduler, 0, routine.id(), 0, reason(routine, state));
        }
    }

    void add(EventKind kind, int scheduler, int processor, long subject, long other, String text) {
        events(Machine.current()).add(kind, scheduler, processor, subject, other, text);
    }

    static void addName(Events out, Routine routine) {
        String name = routine.thread().getName();
        if (!name.isEmpty()) out.add(EventKind.NAME, routine.scheduler.number, 0, routine.id(), 0, name);
    }

    /** Reads no stack, so a wait in the JDK is named by the class of what the thread parked on. */
    static String reason(Routine routine, int state) {
        WaitReason own = routine.waitReason();
        if (own != WaitReason.NONE) return own.label();
        Object blocker = LockSupport.getBlocker(routine.thread());
        try {
            if (blocker != null) return blocker.getClass().getName();
        } catch (OutOfMemoryError e) {
            return EventTexts.PARK;
        }
        if (VirtualThreads.isInObjectWait(state)) return EventTexts.OBJECT_WAIT;
        if (VirtualThreads.isAtMonitor(state)) return EventTexts.MONITOR;
        return VirtualThreads.isTimedParked(state) ? WaitReason.SLEEP.label() : EventTexts.PARK;
    }

    private static long waker(@Nullable Machine machine) {
        Routine running = machine == null ? null : machine.routine;
        return running == null ? 0 : running.id();
    }

    private Events events(@Nullable Machine machine) {
        if (!open) return NOWHERE;
        if (machine == null) return journal;
        EventBuffer lane = machine.lane;
        if (lane != null && lane.belongsTo(journal)) return lane;
        lane = journal.newLane(machine);
        machine.lane = lane;
        return lane == null ? journal : lane;
    }
}
