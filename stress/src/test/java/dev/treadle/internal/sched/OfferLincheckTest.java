package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;

import dev.treadle.internal.sched.BareScheduler.Actor;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A goroutine fills runnext without claiming its P, just as sysmon takes that P and finds it empty. */
class OfferLincheckTest {
    @Test
    void aWokenGoroutineIsQueuedOnceAndNeverOnAnIdleP() {
        explore(80, () -> {
            var bare = BareScheduler.withoutThreads(1);
            Actor machine = bare.machine();
            Processor own = machine.own();
            machine.beginTurn(bare.routine(() -> {}));
            long word = machine.lease.word();
            Routine woken = bare.routine(() -> {});
            race(machine.playing(() -> bare.core.wakeups.ready(woken, true)), new Thread(() -> {
                if (bare.core.retaker.block(machine, own, word)) bare.core.wakeups.handOff(own);
            }));
            check(bare.queued().equals(List.of(woken)), "it is queued once");
            check(!own.isIdle() || own.queue().isEmpty(), "an idle P has no work");
        });
    }
}
