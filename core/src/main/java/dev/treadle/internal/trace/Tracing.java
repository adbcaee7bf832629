package dev.treadle.internal.trace;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.boot.Bootstrap;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.VirtualThreads;
import java.util.ArrayList;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Joins the JVM's one {@link Recorder} to its schedulers. */
public final class Tracing implements Recorder.Source {
    private static final Recorder RECORDER = new Recorder(new Tracing());

    // Guarded by the recorder's monitor.
    private @Nullable TaskNames tasks;

    private Tracing() {}

    /** Readies the JVM as a first scheduler would, and starts none. */
    public static Recorder recorder() {
        if (!Bootstrap.areInstalled()) Bootstrap.install(Settings.read());
        return RECORDER;
    }

    @Override
    public void begin(Journal journal, Runnable recorder) {
        Bootstrap.load(EventKind.class, EventTexts.class);
        tasks = new TaskNames();
        var fresh = new Tracer(journal, tasks);
        ServiceThread.start("treadle-trace", recorder);
        Observers.add(fresh);
        Regions.tracer = fresh;
        fresh.open();
    }

    @Override
    public void end() {
        Tracer old = Regions.tracer;
        if (old != null) Observers.remove(old);
        Regions.tracer = null;
        tasks = null;
        // Each lane holds the journal's memory. An M that is writing just now may keep its own until the next trace.
        for (SchedulerCore scheduler : Schedulers.live()) {
            for (Machine machine : scheduler.machines.list()) machine.lane = null;
        }
    }

    @Override
    public void describe(Events out) {
        TaskNames names = Objects.requireNonNull(tasks);
        for (SchedulerCore scheduler : Schedulers.live()) new Description(scheduler, names, out).write();
    }

    /** A G that moves meanwhile may come twice. Readers believe its first state, and any event over that. */
    private record Description(SchedulerCore scheduler, TaskNames tasks, Events out) {
        void write() {
            out.add(EventKind.RESIZE, scheduler.number, scheduler.maxProcs(), 0, 0, scheduler.name());
            for (Machine machine : scheduler.machines.list()) machine(machine);
            for (Processor processor : scheduler.processors.members().all()) {
                Routine next = processor.queue.peekNext();
                var queued = new ArrayList<Routine>();
                processor.queue.forEach(queued::add);
                for (Routine routine : queued) {
                    goroutine(routine, routine.equals(next) ? EventTexts.RUNNEXT : EventTexts.RING, processor.id, 0);
                }
            }
            for (Routine routine : scheduler.global.list()) goroutine(routine, EventTexts.GLOBAL, 0, 0);
            String held = scheduler.longWork.savesMemory() ? EventTexts.HELD_FOR_MEMORY : EventTexts.HELD;
            for (Routine routine : scheduler.longWork.listHeld()) goroutine(routine, held, 0, 0);
            scheduler.registry.forEach(this::registered);
        }

        private void machine(Machine machine) {
            out.add(EventKind.MACHINE_START, scheduler.number, 0, machine.threadId(), 0, machine.getName());
            String state = switch (Inspector.view(machine).activity()) {
                case BLOCKED -> EventTexts.SYSCALL;
                case DETACHED -> EventTexts.DETACHED;
                case SUSPENDED -> EventTexts.SUSPENDED;
                case BETWEEN, RUNNING -> EventTexts.RUNNING;
            };
            Routine routine = machine.routine;
            Processor own = machine.processor;
            if (routine != null && own != null) goroutine(routine, state, own.id, machine.threadId());
        }

        private void registered(Routine routine) {
            int state = VirtualThreads.state(routine.thread());
            if (VirtualThreads.isRunnable(state)) {
                goroutine(routine, routine.job != null ? EventTexts.SPENT : EventTexts.NO_QUEUE, 0, 0);
            } else if (VirtualThreads.isParked(state)
                    || VirtualThreads.isAtMonitor(state)
                    || VirtualThreads.isInObjectWait(state)) {
                goroutine(routine, Tracer.reason(routine, state), 0, 0);
            }
        }

        private void goroutine(Routine routine, String state, int processor, long machine) {
            out.add(EventKind.STATE, scheduler.number, processor, routine.id(), machine, state);
            out.add(EventKind.ALIVE, scheduler.number, 0, routine.id(), routine.creatorId(), tasks.ofLive(routine));
            Tracer.addName(out, routine);
        }
    }
}
