package dev.treadle.internal.trace;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.RunQueue;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Machine;

import dev.treadle.internal.jdk.StackGuard;
import org.jspecify.annotations.Nullable;

/**
 * What only a trace wants to know, beyond an {@link Observer}'s transitions: queues, Ps and Ms. While nothing records,
 * each hook is a test or two, and loads no class.
 *
 * <p>Call a hook <i>before</i> a G or a P is published, and <i>after</i> one has been taken. That keeps causes ahead of
 * their effects in the recording.
 */
public final class Regions {
    // Written under the recorder's monitor.
    static volatile @Nullable Tracer tracer;

    private Regions() {}

    public static boolean isOn() {
        return tracer != null;
    }

    /** Returns the caller as a region's owner: its goroutine's id, or else its thread's id, negated. */
    public static long caller() {
        Routine routine = Routine.current();
        return routine == null ? -Thread.currentThread().threadId() : routine.id();
    }

    public static void region(boolean begins, long owner, String name) {
        Tracer on = tracer;
        if (on == null) return;
        StackGuard.toFinish();
        on.add(begins ? EventKind.REGION_BEGIN : EventKind.REGION_END, 0, 0, owner, 0, name);
    }

    /** A {@link RunQueue} also holds plain values, in models. */
    static <T> void queuedLocally(T item, int processor, boolean next) {
        Tracer on = tracer;
        if (on != null && item instanceof Routine routine)
            on.queued(routine, next ? EventTexts.RUNNEXT : EventTexts.RING, processor);
    }

    static void queuedGlobally(Routine routine, boolean first) {
        Tracer on = tracer;
        if (on != null) on.queued(routine, first ? EventTexts.GLOBAL_FRONT : EventTexts.GLOBAL, 0);
    }

    static void queuedByPolicy(Routine routine, String queue) {
        Tracer on = tracer;
        if (on != null) on.queued(routine, queue, 0);
    }

    /** Each theft ends with the one G that the thief runs next. */
    static <T> void stolen(@Nullable T item, int thief, int victim, boolean runsNext) {
        Tracer on = tracer;
        if (on == null || !(item instanceof Routine routine)) return;
        on.add(
                EventKind.STEAL,
                routine.scheduler.number,
                thief,
                routine.id(),
                victim,
                runsNext ? EventTexts.NO_QUEUE : EventTexts.RING);
    }

    /** On the M that has taken it. */
    static void started(Processor processor) {
        Tracer on = tracer;
        if (on != null) on.add(EventKind.PROCESSOR_START, processor.schedulerNumber, processor.id, 0, 0, "");
    }

    static void idled(Processor processor) {
        Tracer on = tracer;
        if (on != null) on.add(EventKind.PROCESSOR_IDLE, processor.schedulerNumber, processor.id, 0, 0, "");
    }

    /** On an M that gives its P up between goroutines, to a locked goroutine's M (L2) or a preempted one's. */
    static void passed(Processor processor) {
        Tracer on = tracer;
        if (on != null) on.add(EventKind.PROCESSOR_PASS, processor.schedulerNumber, processor.id, 0, 0, "");
    }

    // The next three also tell the observers. The caller has LongWork's lock, which keeps the goroutine on its M.

    /** The caller has taken the P from under that M's goroutine, which is now in this state. */
    static void retaken(Processor processor, Machine from, String state) {
        Tracer on = tracer;
        if (on != null)
            on.add(EventKind.RETAKE, processor.schedulerNumber, processor.id, from.threadId(), idOn(from), state);
        observeAbsence(from, state);
    }

    /** The caller gives a P to the M of a goroutine that is suspended or detached. */
    static void granted(Processor processor, Machine to) {
        Tracer on = tracer;
        if (on != null) on.add(EventKind.GRANT, processor.schedulerNumber, processor.id, to.threadId(), idOn(to), "");
        Observer observer = Observers.current;
        Routine routine = to.routine;
        if (observer != null && routine != null) observer.granted(routine);
    }

    static void reclassified(Machine machine, String state) {
        Tracer on = tracer;
        if (on != null)
            on.add(EventKind.ABSENCE, machine.scheduler.number, 0, machine.threadId(), idOn(machine), state);
        observeAbsence(machine, state);
    }

    private static void observeAbsence(Machine machine, String state) {
        Observer observer = Observers.current;
        Routine routine = machine.routine;
        if (observer != null && routine != null) observer.absent(routine, state.equals(EventTexts.SUSPENDED));
    }

    private static long idOn(Machine machine) {
        Routine routine = machine.routine;
        return routine == null ? 0 : routine.id();
    }

    static void shortWork(SchedulerCore scheduler, boolean stopped) {
        Tracer on = tracer;
        if (on != null)
            on.add(
                    EventKind.SHORT_WORK,
                    scheduler.number,
                    0,
                    0,
                    0,
                    stopped ? EventTexts.HELD_FOR_MEMORY : EventTexts.RUNNING);
    }

    static void resized(SchedulerCore scheduler, int count) {
        Tracer on = tracer;
        if (on != null) on.add(EventKind.RESIZE, scheduler.number, count, 0, 0, scheduler.name());
    }

    static void machineChanged(Machine machine, boolean starts) {
        Tracer on = tracer;
        if (on == null) return;
        EventKind kind = starts ? EventKind.MACHINE_START : EventKind.MACHINE_END;
        on.add(kind, machine.scheduler.number, 0, machine.threadId(), 0, machine.getName());
    }
}
