package dev.treadle.internal.sched;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** An M pushes to its ring, which has no fence, just as the last spinner gives up. */
@JCStressTest
@Outcome(id = "false, false", expect = FORBIDDEN, desc = "Nobody looks for the work")
@Outcome(expect = ACCEPTABLE)
@State
public class IdleWakeUpFence {
    private final StartingLine line = new StartingLine();
    private final BareScheduler bare = BareScheduler.withoutThreads(2);
    private final Processor busy = bare.machine().own();
    private final Processor idling = bare.machine().own();
    private final Routine work = bare.routine(() -> {});

    public IdleWakeUpFence() {
        var _ = bare.core.idle.tryStartSpinning(2);
    }

    @Actor
    public void producer(ZZ_Result result) {
        bare.core.idle.wakeOne(); // Does nothing, and brings what it reads into this core's cache.
        line.await();
        busy.ownQueue().push(work);
        bare.core.wakeups.wakeForLeftovers(busy);
        result.r1 = bare.hasTriedToWake();
    }

    @Actor
    public void spinner(ZZ_Result result) {
        var _ = bare.core.wakeups.hasWork(); // Its last search, after which the producer must win the ring's line back.
        line.await();
        result.r2 = bare.core.idle.releaseAndRecheck(idling, true) != null;
    }
}
