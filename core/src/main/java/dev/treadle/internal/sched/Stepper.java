package dev.treadle.internal.sched;
import dev.treadle.internal.config.SchedulerOptions;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.timer.Clock;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * The only thread of a scheduler that has no sysmon, for the test kit. Goroutines, timers and sockets reach it as they
 * reach any M, but a subclass decides what runs next. Unless it says otherwise, a method is for this thread alone.
 */
public abstract non-sealed class Stepper extends Machine {
    /** This thread and the sysmon that never starts, so that no other M can be had. */
    private static final int MAX_THREADS = 2;

    protected Stepper(Settings settings, UncaughtExceptionHandler handler) {
        super(
                new SchedulerCore(
                        new SchedulerOptions(
                                settings,
                                "treadle-test",
                                OptionalInt.of(1),
                                MAX_THREADS,
                                OptionalInt.empty(),
                                false,
                                handler,
                                null),
                        false),
                0);
    }

    /** Called by the creator, before the first goroutine. */
    protected final void open() {
        scheduler.maxProcs.begin();
        scheduler.machines.add(this);
        acquireIdle();
    }

    /** Anyone. */
    public final SchedulerCore scheduler() {
        return scheduler;
    }

    /** Gives the caller each G that has become runnable. It owns the G until it passes it to {@link #step}. */
    public final void drain(Consumer<Routine> owner) {
        for (Processor each : scheduler.processors.members().all()) {
            if (!each.queue.isEmpty()) scheduler.processors.spill(each);
        }
        while (!scheduler.global.isEmpty()) {
            Routine routine = scheduler.global.poll();
            if (routine != null) owner.accept(routine);
        }
    }

    /** Runs a G until it unmounts. */
    public final void step(Routine routine) {
        if (processor == null) acquireIdle();
        var _ = turn.run(routine); // With one M, a G that is locked to it needs nothing more.
    }

    /** Returns a deadline in {@link Clock}'s time, which may be a cancelled timer's. */
    public final long earliestTimer() {
        return scheduler.processors.earliestTimer();
    }

    /** Runs the timers that are due, and tells whether there were any. */
    public final boolean runTimers() {
        boolean ran = false;
        for (Processor each : scheduler.processors.members().all()) {
            while (each.timers.runDue(Clock.now(), timers.batch) > 0) ran = true;
        }
        return ran;
    }

    public final void pollSockets() {
        scheduler.sockets.poll();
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
