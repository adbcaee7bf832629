package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;

import dev.treadle.internal.sched.BareScheduler.Actor;
import org.junit.jupiter.api.Test;

/** A goroutine arrives just as sysmon finds that there is none. {@link AbortFence} has the race with an abort. */
class LifecycleLincheckTest {
    @Test
    void noneIsAdmittedFromOutsideToADrainedScheduler() {
        explore(60, () -> {
            SchedulerCore core = BareScheduler.withoutThreads(1).core;
            boolean[] admitted = {false};
            boolean[] drained = {false};
            race(() -> admitted[0] = core.lifecycle.admitFromOutside(), () -> {
                core.shutdown();
                drained[0] = core.lifecycle.isDrained();
            });
            check(!(admitted[0] && drained[0]), "it does not end under a goroutine");
            check(core.lifecycle.isDrained() != admitted[0], "it ends unless one was admitted");
        });
    }

    @Test
    void aTimersFunctionIsAdmittedUntilTheVeryEndAndNoLater() {
        explore(120, () -> {
            SchedulerCore core = BareScheduler.withoutThreads(1).core;
            core.shutdown();
            boolean[] admitted = {false};
            boolean[] drained = {false};
            race(() -> admitted[0] = core.lifecycle.admitDeferred(), () -> drained[0] = core.lifecycle.isDrained());
            check(admitted[0] != drained[0], "either it is admitted or the scheduler ends");
        });
    }

    /** Sysmon asks again if it runs out of memory while it stops the scheduler. */
    @Test
    void aDrainedSchedulerStaysDrained() {
        explore(100, () -> {
            SchedulerCore core = BareScheduler.withoutThreads(1).core;
            core.shutdown();
            check(core.lifecycle.isDrained(), "it has no goroutine");
            race(
                    () -> check(!core.lifecycle.admitDeferred(), "nothing more is admitted"),
                    () -> check(core.lifecycle.isDrained(), "it is still drained"));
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
}
