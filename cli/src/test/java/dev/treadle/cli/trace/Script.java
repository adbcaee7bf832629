package dev.treadle.cli.trace;

import dev.treadle.internal.trace.EventKind;
import java.util.List;

/** Events written by hand, on one scheduler with two Ps, for what a working scheduler never does. */
final class Script {
    private static final long SECOND = 1_000_000_000;

    final Analysis analysis = new Analysis();

    private final World world = new World();
    private final Checker checker = new Checker(world);
    private final Transitions transitions = new Transitions(world, analysis::step);
    private long time;

    /** M0 holds P0 and runs G1; M1 holds P1. */
    Script() {
        add(0, EventKind.RESIZE, 2, 0, 0, "test");
        add(0, EventKind.PROCESSOR_START, 0, 0, 0, "").add(1, EventKind.PROCESSOR_START, 1, 0, 0, "");
        spawn(1, "runnext").run(0, 1, 0);
    }

    Script add(int machine, EventKind kind, int processor, long subject, long other, String text) {
        Actor thread = world.thread(machine);
        thread.name = "M" + machine;
        var event = new Event(++time, kind, thread, 0, processor, subject, other, text, "");
        checker.check(event, time);
        transitions.apply(event, time);
        return this;
    }

    Script spawn(long goroutine, String queue) {
        return add(0, EventKind.CREATE, 0, goroutine, 0, "").enqueue(0, goroutine, queue, 0);
    }

    Script enqueue(int machine, long goroutine, String queue, int processor) {
        return add(machine, EventKind.ENQUEUE, processor, goroutine, 0, queue);
    }

    Script run(int machine, long goroutine, int processor) {
        return add(machine, EventKind.RUN, processor, goroutine, 0, "");
    }

    Script stop(int machine, EventKind how, long goroutine) {
        return add(machine, how, 0, goroutine, 0, how == EventKind.BLOCK ? "sleep" : "");
    }

    Script processor(int machine, EventKind change, int processor) {
        return add(machine, change, processor, 0, 0, "");
    }

    /** Sysmon takes P0 from under M0 and G1. */
    Script retake(String state) {
        return add(8, EventKind.RETAKE, 0, 0, 1, state);
    }

    Script grant(int processor, int machine, long goroutine) {
        return add(8, EventKind.GRANT, processor, machine, goroutine, "");
    }

    /** Time passes, and the recorder ends a chunk each second. */
    Script seconds(int count) {
        for (int i = 0; i < count; i++) stall(1);
        return this;
    }

    Script stall(int seconds) {
        time += seconds * SECOND;
        return add(9, EventKind.CHUNK, 0, 0, 0, "");
    }

    List<String> violations() {
        checker.finish(time);
        return checker.violations;
    }
}
