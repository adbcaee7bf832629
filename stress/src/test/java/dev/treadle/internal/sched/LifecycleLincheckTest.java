package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;
import static dev.treadle.stress.Interleavings.shared;

import dev.treadle.internal.sched.BareScheduler.Actor;
import org.junit.jupiter.api.Test;

/** A goroutine arrives just as sysmon finds that there is none. {@link AbortFence} has the race with an abort. */
class LifecycleLincheckTest {
    @Test
    void noneIsAdmittedFromOutsideToADrainedScheduler() {
        explore(60, () -> {
            Lifecycle lifecycle = lifecycle();
            boolean[] admitted = {false};
            boolean[] drained = {false};
            race(() -> admitted[0] = lifecycle.admitFromOutside(), () -> {
                lifecycle.beginClosing();
                drained[0] = lifecycle.isDrained();
            });
            check(!(admitted[0] && drained[0]), "it does not end under a goroutine");
            check(lifecycle.isDrained() != admitted[0], "it ends unless one was admitted");
        });
    }

    @Test
    void aTimersFunctionIsAdmittedUntilTheVeryEndAndNoLater() {
        explore(120, () -> {
            Lifecycle lifecycle = lifecycle();
            lifecycle.beginClosing();
            boolean[] admitted = {false};
            boolean[] drained = {false};
            race(() -> admitted[0] = lifecycle.admitDeferred(), () -> drained[0] = lifecycle.isDrained());
            check(admitted[0] != drained[0], "either it is admitted or the scheduler ends");
        });
    }

    /** Sysmon asks again if it runs out of memory while it stops the scheduler. */
    @Test
    void aDrainedSchedulerStaysDrained() {
        explore(100, () -> {
            Lifecycle lifecycle = lifecycle();
            lifecycle.beginClosing();
            check(lifecycle.isDrained(), "it has no goroutine");
            race(
                    () -> check(!lifecycle.admitDeferred(), "nothing more is admitted"),
                    () -> check(lifecycle.isDrained(), "it is still drained"));
        });
    }

    @Test
    void aChildsEndIsNeverCountedWithoutItsStart() {
        explore(60, () -> {
            var bare = BareScheduler.withThreads(2);
            Actor parents = bare.machine();
            Actor childs = bare.machine();
            check(bare.core.machines.add(parents) && bare.core.machines.add(childs), "the pool has room");
            check(bare.core.lifecycle.admitFromOutside(), "the parent is admitted");
            bare.core.shutdown();
            race(
                    () -> {
                        parents.counters.countStart();
                        childs.counters.countFinish();
                    },
                    () -> check(bare.core.lifecycle.liveGoroutines() > 0, "the parent is counted"));
        });
    }

    /** Returns one whose Ms have run nothing. */
    private static Lifecycle lifecycle() {
        return shared(new Lifecycle(() -> new Lifecycle.Count(0, 0), true));
    }
}
