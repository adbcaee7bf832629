package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;

import dev.treadle.internal.sched.BareScheduler.Actor;
import org.junit.jupiter.api.Test;

/** Work arrives just as an M gives up its P. {@link IdleWakeUpFence} has the fence. */
class IdleWakeUpLincheckTest {
    @Test
    void w1w3WorkFromOutsideIsSeenByTheLastSpinnerOrWakesAnM() {
        explore(60, () -> {
            var bare = BareScheduler.withoutThreads(1);
            Processor own = bare.machine().own();
            check(bare.core.idle.tryStartSpinning(1), "the first M may spin");
            Routine work = bare.routine(() -> {});
            boolean[] seen = {false};
            race(
                    () -> bare.core.wakeups.ready(work, false),
                    () -> seen[0] = bare.core.idle.releaseAndRecheck(own, true) != null);
            check(seen[0] || bare.hasTriedToWake(), "somebody looks for the work");
        });
    }

    @Test
    void w2WorkThatReliedOnASpinnerWhichFoundOtherWorkWakesAnM() {
        explore(60, () -> {
            var bare = BareScheduler.withoutThreads(2);
            var _ = bare.machine();
            check(bare.core.idle.tryStartSpinning(2), "the first M may spin");
            Routine work = bare.routine(() -> {});
            race(() -> bare.core.wakeups.ready(work, false), bare.core.idle::foundWork);
            check(bare.hasTriedToWake(), "somebody looks for the work");
        });
    }

    @Test
    void w1w3WhatABusyMLeavesIsSeenByAnIdlingOneOrWakesAnM() {
        explore(60, () -> {
            var bare = BareScheduler.withoutThreads(2);
            Actor busy = bare.machine();
            Processor other = bare.machine().own();
            Routine work = bare.routine(() -> {});
            boolean[] seen = {false};
            race(
                    busy.playing(() -> {
                        bare.core.wakeups.ready(work, false);
                        bare.core.wakeups.wakeForLeftovers(busy.own());
                    }),
                    new Thread(() -> seen[0] = bare.core.idle.releaseAndRecheck(other, false) != null));
            check(seen[0] || bare.hasTriedToWake(), "somebody looks for the work");
        });
    }
}
