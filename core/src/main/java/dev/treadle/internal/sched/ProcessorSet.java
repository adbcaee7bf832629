package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.timer.Clock;
import java.util.Arrays;

/**
 * A scheduler's Ps, and changes to their number.
 *
 * <p>Go stops the world to resize. That would wait for goroutines that reach no check, so here the others run on, and a
 * removed P is taken as sysmon takes one: from the idle set, or from under its goroutine, which then waits for another.
 */
public final class ProcessorSet {
    /** The Ps by id, and the strides with which a thief visits each of them once, in some order. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed, compared or exposed.
    record Members(Processor[] all, int[] strides) {}

    private final SchedulerCore scheduler;
    private volatile Members members = new Members(new Processor[0], new int[0]);

    ProcessorSet(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    Members members() {
        return members;
    }

    /** Returns the Ps by id, in an array that must not be changed. The first is never removed. */
    public Processor[] all() {
        return members.all();
    }

    public int count() {
        return members.all().length;
    }

    public long earliestTimer() {
        long earliest = Clock.NEVER;
        for (Processor processor : all())
            earliest = Math.min(earliest, processor.timers().earliest());
        return earliest;
    }

    boolean hasQueuedWork() {
        for (Processor processor : all()) {
            if (!processor.queue().isEmpty()) return true;
        }
        return false;
    }

    /** For one caller at a time. It allocates first, so that running out of memory changes nothing. */
    public void resize(int count) {
        Processor[] old = all();
        if (count == old.length) return;
        Processor[] resized = Arrays.copyOf(old, count);
        for (int id = old.length; id < count; id++)
            resized[id] = new Processor(id, scheduler.number(), scheduler.global);
        Observers.resized(scheduler, count);
        members = new Members(resized, stridesFor(count));
        for (int id = count - 1; id >= old.length; id--) scheduler.idle.release(resized[id]);
        for (int id = old.length - 1; id >= count; id--) {
            seize(old[id]);
            scheduler.groups.leave(old[id]);
            old[id].spill(Cause.REMOVED);
            old[id].timers().retireInto(resized[0].timers());
        }
        scheduler.monitor.wake();
        scheduler.wakeups.wakeIfNeeded();
    }

    /** Lets go of whatever the timers of an ended scheduler refer to. */
    void dropTimers() {
        for (Processor processor : all()) processor.timers().clear();
    }

    /** An M holds its P outside a turn only briefly, so one of the two ways soon works. */
    private void seize(Processor processor) {
        for (int round = 0; !scheduler.idle.remove(processor); round++) {
            Machine machine = processor.machine();
            if (machine != null) {
                long word = machine.lease.word();
                if (machine.lends(processor, word) && takeFrom(machine, processor, word)) return;
            }
            CarrierWaits.backOff(round);
        }
    }

    private boolean takeFrom(Machine machine, Processor processor, long word) {
        machine.counters.preemptedFor = Cause.REMOVED;
        try {
            boolean taken = scheduler.retaker.preempt(machine, processor, word, 0, false);
            if (taken) scheduler.monitor.noteDetached(machine);
            return taken;
        } catch (OutOfMemoryError e) {
            return scheduler.retaker.block(machine, processor, word); // It runs on, unwatched.
        }
    }

    private static int[] stridesFor(int count) {
        int[] strides = new int[count];
        int found = 0;
        for (int stride = 1; stride <= count; stride++) {
            if (greatestCommonDivisor(stride, count) == 1) strides[found++] = stride;
        }
        return Arrays.copyOf(strides, found);
    }

    private static int greatestCommonDivisor(int first, int second) {
        return second == 0 ? first : greatestCommonDivisor(second, first % second);
    }
}
