package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import java.util.Comparator;
import java.util.function.Consumer;

/** Passes on a window's steps as if nothing else had been recorded: it finds all as it opens, and forgets all as it closes. */
final class Clipper {
    /** How many of the world's Ps the window knows. */
    int processors;

    private final World world;
    private final Consumer<Step> steps;
    private final Moves moves = new Moves();
    private long from = -1;
    private long to = -1;

    Clipper(World world, Consumer<Step> steps) {
        this.world = world;
        this.steps = steps;
    }

    boolean hasOpened() {
        return from >= 0;
    }

    boolean hasClosed() {
        return to >= 0;
    }

    boolean isOpen() {
        return hasOpened() && !hasClosed();
    }

    void step(Step step) {
        Change change = step.change();
        if (!hasOpened()) {
            long rank = moves.add(step).rank();
            if (change != null) change.goroutine().rank = rank;
        } else if (!hasClosed()) {
            pass(step);
        } else if (step.time() <= to
                && (step.action() == Action.FOUND || step.text().equals(Step.ALREADY))) {
            // A snapshot at the recording's end tells of something that has held all along.
            pass(step);
            if (change != null) forget(change.goroutine());
            processors = world.processors.size();
        }
    }

    private void pass(Step step) {
        Change change = step.change();
        boolean whole = step.time() >= from && (change == null || change.since() >= from);
        steps.accept(whole ? step : step.with(Math.max(step.time(), from), change == null ? null : change.from(from)));
    }

    void open(long time) {
        from = time;
        for (Scheduler scheduler : world.schedulers.values()) {
            if (scheduler.resizedAt < 0) continue;
            Processor first = world.processor(scheduler, 0);
            steps.accept(
                    new Step(time, Action.RESIZE, world.anyThread(), first, null, scheduler.maxProcs, Step.ALREADY));
        }
        for (Actor thread : world.threads.values()) {
            if (thread.scheduler != null)
                steps.accept(
                        new Step(time, Action.MACHINE_START, thread, null, null, thread.scheduler.index, Step.ALREADY));
        }
        for (Processor processor : world.processors) {
            Action action = switch (processor.status) {
                case HELD -> Action.PROCESSOR_START;
                case IDLE -> Action.PROCESSOR_IDLE;
                case PASSING -> Action.PROCESSOR_PASS;
                case UNKNOWN -> null;
            };
            Actor thread = processor.holder == null ? world.anyThread() : processor.holder;
            if (action != null && (processor.holder != null || processor.id < processor.scheduler.maxProcs))
                steps.accept(new Step(time, action, thread, processor, null, 0, Step.ALREADY));
        }
        world.goroutines.values().stream()
                .filter(goroutine -> goroutine.state.isLive())
                .sorted(Comparator.comparingLong(goroutine -> goroutine.rank))
                .forEach(goroutine -> steps.accept(Transitions.found(goroutine, time, world.anyThread())));
    }

    void close(long time) {
        to = time;
        processors = world.processors.size();
        world.goroutines.values().forEach(this::forget);
        for (Processor processor : world.processors) {
            if (processor.holder != null)
                steps.accept(new Step(time, Action.FORGET, processor.holder, processor, null, 0, ""));
        }
    }

    private void forget(Goroutine goroutine) {
        if (!goroutine.state.isLive()) return;
        pass(new Step(to, Action.FORGET, world.anyThread(), null, Change.of(goroutine, State.UNKNOWN, null), 0, ""));
    }
}
