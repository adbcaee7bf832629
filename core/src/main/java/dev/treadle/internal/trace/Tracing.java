package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Cause;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.QueueListener;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Joins the JVM's one {@link Recorder} to its schedulers. */
public final class Tracing implements Recorder.Source {
    private static final Recorder RECORDER = new Recorder(new Tracing());

    // Guarded by the recorder's monitor.
    private @Nullable TaskNames tasks;

    private Tracing() {}

    /** Throws on a JVM that Treadle cannot use. */
    public static Recorder recorder() {
        JavaBase.open();
        return RECORDER;
    }

    @Override
    public void begin(Journal journal, Runnable recorder) {
        var _ = List.of(EventKind.values(), EventTexts.class, Cause.NONE); // An M must not be the one to load them.
        tasks = new TaskNames();
        var fresh = new Tracer(journal, tasks, new WaitLines());
        ServiceThread.start("treadle-trace", recorder);
        Observers.add(fresh);
        Regions.tracer = fresh;
    }

    @Override
    public void end() {
        Tracer old = Regions.tracer;
        if (old != null) Observers.remove(old);
        Regions.tracer = null;
        tasks = null;
        // Each buffer holds the journal's memory. An M that is writing just now may keep its own until the next trace.
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            for (MachineView machine : Inspector.machines(scheduler))
                machine.thread().counters().attachment = null;
        }
    }

    @Override
    public void describe(Events out, boolean atEnd) {
        TaskNames names = Objects.requireNonNull(tasks);
        WaitLines.Survey waits = atEnd ? new WaitLines.Survey() : null;
        for (SchedulerCore scheduler : LiveSchedulers.list()) new Description(scheduler, names, waits, out).write();
    }

    /** A G that moves meanwhile may come twice. Readers believe its first state, and any event over that. */
    private record Description(SchedulerCore scheduler, TaskNames tasks, WaitLines.@Nullable Survey waits, Events out)
            implements QueueListener<Routine> {
        void write() {
            out.add(EventKind.RESIZE, scheduler.number(), scheduler.maxProcs(), 0, 0, scheduler.name());
            for (MachineView machine : Inspector.machines(scheduler)) machine(machine.thread());
            Inspector.forEachQueued(scheduler, this);
            Inspector.forEachRegistered(scheduler, this::registered);
        }

        @Override
        public void queued(Routine routine, Place place, int processor) {
            goroutine(routine, Tracer.text(place), processor, 0);
        }

        private void machine(Machine machine) {
            out.add(EventKind.MACHINE_START, scheduler.number(), 0, machine.threadId(), 0, machine.getName());
            String state = switch (Inspector.view(machine).activity()) {
                case BLOCKED -> EventTexts.SYSCALL;
                case DETACHED -> EventTexts.DETACHED;
                case SUSPENDED -> EventTexts.SUSPENDED;
                case BETWEEN, RUNNING -> EventTexts.RUNNING;
            };
            Routine routine = machine.routine();
            Processor own = machine.processor();
            if (routine != null && own != null) goroutine(routine, state, own.id(), machine.threadId());
        }

        private void registered(Routine routine) {
            int state = VirtualThreads.state(routine.thread());
            if (VirtualThreads.isRunnable(state)) {
                goroutine(routine, routine.job() != null ? EventTexts.SPENT : EventTexts.NO_QUEUE, 0, 0);
            } else if (VirtualThreads.isParked(state)
                    || VirtualThreads.isAtMonitor(state)
                    || VirtualThreads.isInObjectWait(state)) {
                goroutine(routine, Tracer.reason(routine, state), 0, 0);
                if (waits != null) waits.visit(routine, out);
            }
        }

        private void goroutine(Routine routine, String state, int processor, long machine) {
            out.add(EventKind.STATE, scheduler.number(), processor, routine.id(), machine, state);
            out.add(EventKind.ALIVE, scheduler.number(), 0, routine.id(), routine.creatorId(), tasks.ofLive(routine));
            Tracer.addName(out, routine);
            if (routine.group() != null) Tracer.addGroup(out, routine);
        }
    }
}
