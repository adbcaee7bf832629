package dev.treadle.internal.sched;

import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.TimerBatch;
import java.util.function.Consumer;

/**
 * The test kit's single M, whose scheduler runs without sysmon. Goroutines, timers and sockets reach it as they
 * reach any M, but a subclass decides what runs next. Unless it says otherwise, a method is for this thread alone.
 */
public abstract class Stepper extends Machine {
    private final TimerBatch dueTimers = new TimerBatch();

    /** Takes a scheduler that has no thread. */
    protected Stepper(SchedulerCore scheduler) {
        super(scheduler, scheduler.machines.nextNumber());
    }

    /** Called by the creator, before the first goroutine. */
    protected final void open() {
        scheduler.machines.add(this);
        acquireIdle();
    }

    /** Gives the caller each G that has become runnable. It owns the G until it passes it to {@link #step}. */
    public final void drain(Consumer<Routine> owner) {
        for (Processor each : scheduler.processors.all()) {
            each.spill(Cause.NONE);
        }
        while (!scheduler.global.isEmpty()) {
            Routine routine = scheduler.global.poll();
            if (routine != null) owner.accept(routine);
        }
    }

    /** Runs a G until it unmounts. */
    public final void step(Routine routine) {
        if (processor == null) acquireIdle();
        var _ = execute(routine); // With one M, a G that is locked to it needs nothing more.
    }

    /** Returns a deadline in {@link Clock}'s time, which may be a cancelled timer's. */
    public final long earliestTimer() {
        return scheduler.processors.earliestTimer();
    }

    /** Runs the timers that are due, and tells whether there were any. */
    public final boolean runTimers() {
        boolean ran = false;
        for (Processor each : scheduler.processors.all()) {
            while (each.timers().runDue(Clock.now(), dueTimers) > 0) ran = true;
        }
        return ran;
    }

    public final void pollSockets() {
        if (scheduler.sockets.hasWaiters()) scheduler.sockets.poll();
    }

    /** Anyone. Asks the running G to yield at its next {@link Preemption#check}. */
    public final void preempt() {
        lease.requestYield(lease.word());
    }

    protected final void close() {
        scheduler.sockets.close();
        scheduler.processors.dropTimers();
    }
}
