package dev.treadle.internal.sched;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A goroutine begins its first turn, and so is in no list, just as {@link SchedulerCore#shutdownNow} looks for it. */
@JCStressTest
@Outcome(id = "true", expect = ACCEPTABLE, desc = "It is interrupted")
@Outcome(expect = FORBIDDEN)
@State
public class AbortFence {
    private final StartingLine line = new StartingLine();
    private final BareScheduler bare = BareScheduler.withThreads(1);
    private final Machine machine = bare.machine();
    private final Routine routine = bare.routine(Thread.ofVirtual().unstarted(() -> {}), () -> {});

    public AbortFence() {
        bare.core.machines.add(machine);
    }

    @Actor
    public void machine() {
        var _ = bare.core.lifecycle.isAborting(); // Brings the flag into this core's cache.
        line.await();
        machine.beginTurn(routine);
    }

    @Actor
    public void closer() {
        var _ = machine.routine(); // The M must win this line back.
        line.await();
        bare.core.shutdownNow();
    }

    @Arbiter
    public void afterwards(Z_Result result) {
        result.r1 = routine.thread().isInterrupted();
    }
}
