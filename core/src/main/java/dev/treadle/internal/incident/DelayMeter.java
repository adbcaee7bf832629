package dev.treadle.internal.incident;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Processor;
import dev.treadle.internal.sched.Routine;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Measures waits for a P that are still going on, which a histogram of finished waits never shows. The watcher marks
 * goroutines that it finds waiting, and an M removes the mark of one that it runs. So a switch pays one load, and no clock.
 */
final class DelayMeter implements Observer {
    /** With more waiting than this, those that are marked are a sample. */
    private static final int SLOTS = 256;

    private final AtomicReferenceArray<@Nullable Mark> marks = new AtomicReferenceArray<>(SLOTS);

    /** A goroutine that has waited for a P at least since this time. */
    record Mark(Routine routine, long since) {}

    DelayMeter() {
        var _ = Mark.class; // An M must not be the one to load it.
    }

    /** Starts to time the goroutine, if it waits for a P. */
    void offer(Routine routine, long now) {
        int slot = slot(routine);
        if (marks.get(slot) == null && waitsForProcessor(routine)) marks.set(slot, new Mark(routine, now));
    }

    /** Returns the oldest mark. It drops those whose goroutine ran just before it was marked, and has not run since. */
    @Nullable
    Mark oldest() {
        Mark oldest = null;
        for (int slot = 0; slot < SLOTS; slot++) {
            Mark mark = marks.get(slot);
            if (mark == null) continue;
            if (!waitsForProcessor(mark.routine())) marks.set(slot, null);
            else if (oldest == null || mark.since() < oldest.since()) oldest = mark;
        }
        return oldest;
    }

    @Override
    public void running(Machine machine, Routine routine) {
        unmark(routine);
    }

    @Override
    public void granted(Machine machine, Routine routine, Processor processor) {
        unmark(routine);
    }

    private void unmark(Routine routine) {
        int slot = slot(routine);
        Mark mark = marks.get(slot);
        if (mark != null && mark.routine().equals(routine)) marks.lazySet(slot, null);
    }

    private static int slot(Routine routine) {
        return (int) (routine.id() % SLOTS);
    }

    private static boolean waitsForProcessor(Routine routine) {
        int state = VirtualThreads.state(routine.thread());
        if (!VirtualThreads.isRunning(state)) return VirtualThreads.isRunnable(state);
        MachineView machine = Inspector.machineOf(routine);
        return machine != null && machine.activity() == Activity.SUSPENDED;
    }
}
