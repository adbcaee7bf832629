package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Cause;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.WaitReason;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Writes the transitions of every scheduler to a journal. */
final class Tracer implements Observer {
    private final Journal journal;
    private final TaskNames tasks;
    private final WaitLines waits;

    Tracer(Journal journal, TaskNames tasks, WaitLines waits) {
        this.journal = journal;
        this.tasks = tasks;
        this.waits = waits;
        var _ = text(Place.RING); // Loads the table of the switches, which an M must not do.
    }

    @Override
    public boolean timesCalls() {
        return true;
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
        out.add(EventKind.CREATE, routine.scheduler().number(), 0, routine.id(), routine.creatorId(), task);
        addName(out, routine);
        if (routine.group() != null) addGroup(out, routine);
    }

    @Override
    public void groupChanged(Routine routine) {
        addGroup(events(Machine.current()), routine);
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        Machine machine = Machine.current();
        if (queues) {
            if (events(machine) instanceof EventBuffer own) own.waking = routine.id();
            return;
        }
        if (machine != null && routine.equals(machine.routine())) return; // It yields, or finds its permit.
        events(machine).add(EventKind.EARLY_WAKE, routine.scheduler().number(), 0, routine.id(), waker(machine), "");
    }

    @Override
    public void queued(Routine routine, Place place, int processor) {
        enqueue(routine, place, processor, Cause.NONE);
    }

    @Override
    public void queuedGlobally(Routine routine, Place place, Cause cause) {
        enqueue(routine, place, 0, cause);
    }

    /** An event has one cause, and that of a wake-up says more than that of the choice of queue. */
    private void enqueue(Routine routine, Place place, int processor, Cause given) {
        Machine machine = Machine.current();
        Events out = events(machine);
        Cause cause = Cause.NONE;
        if (machine != null && out instanceof EventBuffer own) {
            // A G that has just blocked here, and that nobody has woken since, was woken before that.
            boolean isFirstQueue = place == Place.RUNNEXT || (place == Place.GLOBAL && given == Cause.NONE);
            if (own.waking == routine.id()) cause = wakeCause(routine, machine);
            else if (own.blocked == routine.id() && isFirstQueue) cause = Cause.EARLY_WAKE;
            own.forget(routine.id());
        } else if (machine == null && given == Cause.NONE) {
            cause = wakeCause(routine, null);
        }
        if (cause == Cause.NONE) cause = given;
        if (cause == Cause.NONE && place == Place.GLOBAL) cause = globalCause(routine, machine);
        int scheduler = routine.scheduler().number();
        out.add(EventKind.ENQUEUE, scheduler, processor, routine.id(), waker(machine), text(place), cause);
    }

    /** Between turns an M wakes goroutines only for timers and sockets, and sysmon polls sockets too. */
    private static Cause wakeCause(Routine routine, @Nullable Machine machine) {
        Thread thread = routine.thread();
        if (thread.isInterrupted() && !VirtualThreads.isStarting(VirtualThreads.state(thread))) return Cause.INTERRUPT;
        boolean polls = machine == null
                ? Thread.currentThread().equals(routine.scheduler().monitor().thread())
                : machine.routine() == null;
        if (!polls) return Cause.NONE;
        Processor own = machine == null ? null : machine.processor();
        if (own != null && own.runsTimers()) return Cause.TIMER;
        return routine.waitReason() == WaitReason.IO ? Cause.SOCKET : Cause.NONE;
    }

    private static Cause globalCause(Routine routine, @Nullable Machine machine) {
        if (machine == null || !machine.scheduler().equals(routine.scheduler())) return Cause.OUTSIDE;
        return machine.job() != null ? Cause.LONG_WORK : Cause.NONE;
    }

    static String text(Place place) {
        return switch (place) {
            case RUNNEXT -> EventTexts.RUNNEXT;
            case RING -> EventTexts.RING;
            case GLOBAL -> EventTexts.GLOBAL;
            case GLOBAL_FRONT -> EventTexts.GLOBAL_FRONT;
            case LONG_WORK -> EventTexts.SPENT;
            case GROUP -> EventTexts.GROUP;
            case HELD -> EventTexts.HELD;
            case HELD_FOR_MEMORY -> EventTexts.HELD_FOR_MEMORY;
        };
    }

    @Override
    public void stolen(Routine routine, int thief, int victim, boolean runsNext) {
        String queue = runsNext ? EventTexts.NO_QUEUE : EventTexts.RING;
        add(EventKind.STEAL, routine.scheduler().number(), thief, routine.id(), victim, queue);
    }

    @Override
    public void running(Machine machine, Routine routine) {
        Processor own = machine.processor();
        if (own == null) return;
        if (machine.counters().preemptedFor != Cause.NONE) machine.counters().preemptedFor = Cause.NONE;
        Events out = events(machine);
        out.add(EventKind.RUN, routine.scheduler().number(), own.id(), routine.id(), 0, "");
        if (!(out instanceof EventBuffer buffer)) return;
        buffer.blocked = 0;
        waits.beforeTurn(routine, buffer);
    }

    @Override
    public void stopped(Machine machine, Routine routine, int state) {
        Events out = events(machine);
        int scheduler = routine.scheduler().number();
        if (VirtualThreads.isTerminated(state)) {
            addName(out, routine);
            out.add(EventKind.END, scheduler, 0, routine.id(), 0, "");
        } else if (VirtualThreads.isYielded(state)) {
            EventKind kind = machine.wasPreempted() ? EventKind.PREEMPT : EventKind.YIELD;
            out.add(kind, scheduler, 0, routine.id(), 0, "", machine.yieldCause());
        } else {
            if (out instanceof EventBuffer own) own.blocked = routine.id();
            out.add(EventKind.BLOCK, scheduler, 0, routine.id(), 0, reason(routine, state));
        }
    }

    @Override
    public void absent(Machine machine, Routine routine, @Nullable Processor taken, Absence absence) {
        String state = switch (absence) {
            case BLOCKED -> EventTexts.SYSCALL;
            case DETACHED -> EventTexts.DETACHED;
            case SUSPENDED -> EventTexts.SUSPENDED;
        };
        EventKind kind = taken == null ? EventKind.ABSENCE : EventKind.RETAKE;
        boolean preempts = taken != null && absence != Absence.BLOCKED;
        events(Machine.current())
                .add(
                        kind,
                        machine.scheduler().number(),
                        taken == null ? 0 : taken.id(),
                        machine.threadId(),
                        routine.id(),
                        state,
                        preempts ? machine.counters().preemptedFor : Cause.NONE);
    }

    @Override
    public void granted(Machine machine, Routine routine, Processor processor) {
        machine.counters().preemptedFor = Cause.NONE;
        add(EventKind.GRANT, processor.schedulerNumber(), processor.id(), machine.threadId(), routine.id(), "");
    }

    @Override
    public void processorStarted(Processor processor) {
        add(EventKind.PROCESSOR_START, processor.schedulerNumber(), processor.id(), 0, 0, "");
    }

    @Override
    public void processorIdled(Processor processor) {
        add(EventKind.PROCESSOR_IDLE, processor.schedulerNumber(), processor.id(), 0, 0, "");
    }

    @Override
    public void processorPassed(Processor processor, Cause cause) {
        events(Machine.current())
                .add(EventKind.PROCESSOR_PASS, processor.schedulerNumber(), processor.id(), 0, 0, "", cause);
    }

    @Override
    public void machineStarted(Machine machine) {
        add(EventKind.MACHINE_START, machine.scheduler().number(), 0, machine.threadId(), 0, machine.getName());
    }

    @Override
    public void machineEnded(Machine machine) {
        add(EventKind.MACHINE_END, machine.scheduler().number(), 0, machine.threadId(), 0, machine.getName());
    }

    @Override
    public void resized(SchedulerCore scheduler, int processors) {
        add(EventKind.RESIZE, scheduler.number(), processors, 0, 0, scheduler.name());
    }

    @Override
    public void shortWorkStopped(SchedulerCore scheduler, boolean stopped) {
        add(
                EventKind.SHORT_WORK,
                scheduler.number(),
                0,
                0,
                0,
                stopped ? EventTexts.HELD_FOR_MEMORY : EventTexts.RUNNING);
    }

    void add(EventKind kind, int scheduler, int processor, long subject, long other, String text) {
        events(Machine.current()).add(kind, scheduler, processor, subject, other, text);
    }

    static void addName(Events out, Routine routine) {
        String name = routine.thread().getName();
        if (!name.isEmpty()) out.add(EventKind.NAME, routine.scheduler().number(), 0, routine.id(), 0, name);
    }

    static void addGroup(Events out, Routine routine) {
        out.add(EventKind.GROUP, routine.scheduler().number(), 0, routine.id(), 0, routine.groupName());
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
        Routine running = machine == null ? null : machine.routine();
        return running == null ? 0 : running.id();
    }

    private Events events(@Nullable Machine machine) {
        if (machine == null) return journal;
        if (machine.counters().attachment instanceof EventBuffer own && own.belongsTo(journal)) return own;
        EventBuffer fresh = journal.newBuffer(machine);
        machine.counters().attachment = fresh;
        return fresh == null ? journal : fresh;
    }
}
