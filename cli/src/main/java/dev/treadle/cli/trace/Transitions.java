package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Processor.Status;
import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.sched.Cause;
import dev.treadle.internal.trace.EventKind;
import dev.treadle.internal.trace.EventTexts;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies events to the {@link World}, and makes steps of them. It trusts each event: judging them is the {@link Checker}'s job. */
final class Transitions {
    /** The recording's start, or the end of the last loss. */
    long knownSince;

    private final World world;
    private final Consumer<Step> steps;
    private long now;

    Transitions(World world, Consumer<Step> steps) {
        this.world = world;
        this.steps = steps;
    }

    void apply(Event event, long time) {
        now = time;
        Actor thread = event.thread();
        switch (event.kind()) {
            case CHUNK, COMPLETE, LOST, PAUSE, SHORT_WORK, WAIT_LINE -> {}
            case RESIZE -> resize(event);
            case MACHINE_START, MACHINE_END -> machine(event);
            case PROCESSOR_START -> start(world.processor(event), thread);
            case PROCESSOR_IDLE -> release(event, Status.IDLE, Action.PROCESSOR_IDLE, thread, null);
            case PROCESSOR_PASS -> release(event, Status.PASSING, Action.PROCESSOR_PASS, thread, null);
            case RETAKE -> retake(event);
            case GRANT -> grant(event);
            case ABSENCE -> reclassify(event);
            case REGION_BEGIN -> region(Action.REGION_BEGIN, event);
            case REGION_END -> region(Action.REGION_END, event);
            default -> {
                Goroutine goroutine = world.goroutine(event);
                if (goroutine != null) apply(event, goroutine, thread);
            }
        }
    }

    private void apply(Event event, Goroutine goroutine, Actor thread) {
        switch (event.kind()) {
            case CREATE -> {
                introduce(event, goroutine);
                emit(Action.CREATE, thread, change(goroutine, State.RUNNABLE, null), event.other());
            }
            case ALIVE -> introduce(event, goroutine);
            case NAME -> goroutine.name = event.text();
            case GROUP -> changeGroup(goroutine, event.text(), thread);
            case STATE -> find(event, goroutine);
            case EARLY_WAKE -> goroutine.earlyWaker = event.other();
            case ENQUEUE -> enqueue(event, goroutine);
            case STEAL -> {
                Processor victim = world.processor(goroutine.scheduler, (int) event.other());
                hold(world.processor(event), thread);
                emit(Action.STEAL, thread, change(goroutine, State.RUNNABLE, world.queue(event)), victim.index);
            }
            case RUN -> {
                hold(world.processor(event), thread);
                Change change = change(goroutine, State.RUNNING, null);
                mount(goroutine, thread);
                goroutine.earlyWaker = 0;
                emit(Action.RUN, thread, change, 0);
            }
            case BLOCK -> emit(Action.BLOCK, thread, change(goroutine, world.state(event), null), 0);
            case YIELD -> emit(Action.YIELD, thread, change(goroutine, State.RUNNABLE, null), 0, event.cause());
            case PREEMPT -> emit(Action.PREEMPT, thread, change(goroutine, State.RUNNABLE, null), 0, event.cause());
            case END -> {
                changeGroup(goroutine, "", thread);
                emit(Action.END, thread, change(goroutine, State.ENDED, null), 0);
                world.bury(goroutine);
            }
            default -> throw new AssertionError(event.kind());
        }
    }

    /** Keeps only what stays true whatever else was lost. */
    void applyAmidLoss(Event event) {
        Goroutine goroutine =
                event.kind() == EventKind.CREATE || event.kind() == EventKind.END ? world.goroutine(event) : null;
        if (goroutine == null) return;
        if (event.kind() == EventKind.CREATE) introduce(event, goroutine);
        else world.bury(goroutine);
    }

    private static void introduce(Event event, Goroutine goroutine) {
        goroutine.creator = event.other();
        if (goroutine.task.isEmpty()) goroutine.task = event.text();
    }

    /** A goroutine that no event has mentioned has been in its snapshot's state all along. */
    private void find(Event event, Goroutine goroutine) {
        if (!goroutine.state.is(State.UNKNOWN)) return;
        goroutine.state = world.state(event);
        goroutine.queue = world.queue(event);
        goroutine.since = knownSince;
        goroutine.queuedSince = knownSince;
        if (goroutine.isMounted()) {
            Actor machine = world.thread(event.other());
            mount(goroutine, machine);
            Processor processor = world.processor(event);
            if (goroutine.state.is(State.RUNNING) && processor.status == Status.UNKNOWN) {
                // The P's status stays unknown, since this may be out of date.
                machine.processor = processor;
            }
        }
        steps.accept(found(goroutine, knownSince, event.thread()));
    }

    /** One whose state is unknown may as well be moving between queues as being woken. */
    private void enqueue(Event event, Goroutine goroutine) {
        Actor thread = event.thread();
        boolean wakes = goroutine.state.isBlocked();
        Action action = event.text().equals(EventTexts.GLOBAL_FRONT) ? Action.QUEUE_FIRST : Action.QUEUE;
        // An interrupt does not end a wait for a monitor.
        boolean moot = event.cause().equals(Cause.INTERRUPT.label())
                && goroutine.state.name().equals(EventTexts.MONITOR);
        String cause = moot ? "" : event.cause();
        long waker = wakes ? waker(event, goroutine) : 0;
        Change change = change(goroutine, State.RUNNABLE, world.queue(event));
        emit(wakes ? Action.WAKE : action, thread, change, waker, cause);
    }

    /** An early wake-up may be noted late, so it counts only if the goroutine's own M can be what queues it. */
    private static long waker(Event event, Goroutine goroutine) {
        if (event.other() != 0) return event.other();
        boolean mayBeEarly = event.cause().isEmpty()
                ? event.thread().scheduler != null
                : event.cause().equals(Cause.EARLY_WAKE.label());
        return mayBeEarly ? goroutine.earlyWaker : 0;
    }

    /** A snapshot repeats the number of Ps, perhaps out of date. If it is the first to tell, that has held all along. */
    private void resize(Event event) {
        Scheduler scheduler = world.scheduler(event);
        int count = Math.min(event.processor(), Settings.MAX_PROCS_LIMIT);
        scheduler.name = event.text();
        if (count == scheduler.maxProcs || event.time() < scheduler.resizedAt) return;
        boolean first = scheduler.resizedAt < 0;
        long time = first && !scheduler.processors.isEmpty() ? Math.min(knownSince, now) : now;
        scheduler.maxProcs = count;
        scheduler.resizedAt = event.time();
        Processor any = world.processor(scheduler, 0);
        steps.accept(new Step(time, Action.RESIZE, event.thread(), any, null, count, first ? Step.ALREADY : ""));
        for (int id = 0; id < scheduler.maxProcs; id++) world.processor(scheduler, id);
        for (Processor processor : scheduler.processors.values()) {
            if (processor.id >= scheduler.maxProcs && processor.status == Status.IDLE)
                processor.status = Status.UNKNOWN;
        }
    }

    private void machine(Event event) {
        Actor machine = world.thread(event.subject());
        boolean starts = event.kind() == EventKind.MACHINE_START;
        if (starts) machine.name = event.text();
        else machine.ended = true;
        if ((machine.scheduler != null) == starts || (starts && machine.ended)) return;
        Scheduler scheduler = world.scheduler(event);
        machine.scheduler = starts ? scheduler : null;
        // Another thread lists an M only in a snapshot.
        boolean listed = !machine.equals(event.thread());
        Action action = starts ? Action.MACHINE_START : Action.MACHINE_END;
        steps.accept(new Step(
                listed ? knownSince : now, action, machine, null, null, scheduler.index, listed ? Step.ALREADY : ""));
    }

    /** An M with a goroutine on it takes a P when that goroutine comes back from a call. */
    private void start(Processor processor, Actor machine) {
        Goroutine back = machine.goroutine;
        assign(processor, machine);
        emit(Action.PROCESSOR_START, machine, back == null ? null : changeOnMachine(back, State.RUNNING, null), 0);
    }

    /** Learns of a P that was taken before the recording began. */
    private void hold(Processor processor, Actor machine) {
        if (machine.equals(processor.holder)) return;
        assign(processor, machine);
        emit(Action.PROCESSOR_START, machine, null, 0, Step.ALREADY);
    }

    private static void assign(Processor processor, Actor machine) {
        processor.status = Status.HELD;
        processor.holder = machine;
        machine.processor = processor;
    }

    private void release(Event event, Status status, Action action, Actor thread, @Nullable Change change) {
        Processor processor = world.processor(event);
        if (processor.equals(thread.processor)) thread.processor = null;
        processor.holder = null;
        processor.status = status;
        steps.accept(new Step(now, action, thread, processor, change, 0, event.cause()));
    }

    /** In version 1, the M may have noticed its loss, and gone on to other work, before sysmon could add this event. */
    private void retake(Event event) {
        Processor processor = world.processor(event);
        Actor machine = world.thread(event.subject());
        Action action = switch (event.text()) {
            case EventTexts.SYSCALL -> Action.HAND_OFF;
            case EventTexts.SUSPENDED -> Action.SUSPEND;
            default -> Action.DETACH;
        };
        boolean applies = event.other() != 0 || processor.equals(machine.processor);
        Change change = applies ? changeMounted(event, world.state(event), world.queue(event)) : null;
        release(event, Status.PASSING, action, machine, change);
    }

    private void grant(Event event) {
        Actor machine = world.thread(event.subject());
        assign(world.processor(event), machine);
        emit(Action.GRANT, machine, changeMounted(event, State.RUNNING, null), 0);
    }

    private void reclassify(Event event) {
        Actor machine = world.thread(event.subject());
        Goroutine mounted = machine.goroutine;
        if (event.other() == 0 && (mounted == null || !mounted.state.isAbsent())) return;
        Change change = changeMounted(event, world.state(event), world.queue(event));
        if (change != null) emit(Action.ABSENCE, machine, change, 0);
    }

    /** Changes the goroutine on the event's M. One that only takes turns there is in no other event. */
    private @Nullable Change changeMounted(Event event, State state, @Nullable Queue queue) {
        Goroutine goroutine = world.mounted(event);
        if (goroutine == null) return null;
        if (event.other() == 0) return changeOnMachine(goroutine, state, queue);
        mount(goroutine, world.thread(event.subject()));
        return change(goroutine, state, queue);
    }

    private void region(Action action, Event event) {
        Actor thread = event.thread();
        steps.accept(new Step(now, action, thread, thread.processor, null, event.subject(), event.text()));
    }

    private void changeGroup(Goroutine goroutine, String group, Actor thread) {
        if (group.equals(goroutine.schedulingGroup)) return;
        stay(Action.REGION_END, goroutine, thread);
        goroutine.schedulingGroup = group;
        stay(Action.REGION_BEGIN, goroutine, thread);
    }

    private void stay(Action action, Goroutine goroutine, Actor thread) {
        if (goroutine.schedulingGroup.isEmpty()) return;
        String name = Step.GROUP_REGION + goroutine.schedulingGroup;
        steps.accept(new Step(now, action, thread, thread.processor, null, goroutine.id, name));
    }

    /** An event that names only the M does not confirm a snapshot, which may be of a later moment. */
    private Change changeOnMachine(Goroutine goroutine, State state, @Nullable Queue queue) {
        boolean certain = goroutine.certain;
        Change change = change(goroutine, state, queue);
        goroutine.certain = certain;
        return change;
    }

    private Change change(Goroutine goroutine, State state, @Nullable Queue queue) {
        Change change = Change.of(goroutine, state, queue);
        if (!state.is(goroutine.state)) goroutine.since = now;
        goroutine.state = state;
        goroutine.queue = queue;
        goroutine.queuedSince = now;
        if (!goroutine.isMounted()) mount(goroutine, null);
        goroutine.certain = state.isLive();
        return change;
    }

    private static void mount(Goroutine goroutine, @Nullable Actor machine) {
        Actor old = goroutine.machine;
        if (old != null && goroutine.equals(old.goroutine)) old.goroutine = null;
        goroutine.machine = machine;
        if (machine != null) machine.goroutine = goroutine;
    }

    private void emit(Action action, Actor thread, @Nullable Change change, long other) {
        emit(action, thread, change, other, "");
    }

    private void emit(Action action, Actor thread, @Nullable Change change, long other, String cause) {
        steps.accept(new Step(now, action, thread, thread.processor, change, other, cause));
    }

    /** Returns the step that shows a goroutine as it is. */
    static Step found(Goroutine goroutine, long time, Actor reporter) {
        Actor thread = goroutine.machine == null ? reporter : goroutine.machine;
        Processor processor = goroutine.state.is(State.RUNNING) ? thread.processor : null;
        return new Step(time, Action.FOUND, thread, processor, Change.found(goroutine, time), 0, "");
    }

    void forgetAll(long time) {
        now = time;
        for (Goroutine goroutine : world.goroutines.values()) {
            goroutine.schedulingGroup = "";
            if (goroutine.state.isLive())
                emit(Action.FORGET, world.anyThread(), change(goroutine, State.UNKNOWN, null), 0);
        }
        for (Actor thread : world.threads.values()) thread.processor = null;
        for (Processor processor : world.processors) {
            Actor thread = processor.holder == null ? world.anyThread() : processor.holder;
            if (processor.status != Status.UNKNOWN)
                steps.accept(new Step(now, Action.FORGET, thread, processor, null, 0, ""));
            processor.holder = null;
            processor.status = Status.UNKNOWN;
        }
    }
}
