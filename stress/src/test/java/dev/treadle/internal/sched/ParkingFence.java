package dev.treadle.internal.sched;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A virtual thread uses up an old permit, looks at its condition and parks, just as {@link Parking#wake} finds that permit. */
@JCStressTest
@Outcome(id = "true", expect = ACCEPTABLE, desc = "It has seen the condition, or is runnable again")
@Outcome(expect = FORBIDDEN)
@State
@SuppressWarnings("this-escape") // The waiter runs only when an actor steps it.
public class ParkingFence {
    private final StartingLine line = new StartingLine();
    private final AtomicReference<@Nullable Runnable> step = new AtomicReference<>();
    private final Thread waiter = VirtualThreads.unstarted(step::set, null, this::await);

    /** The flag is in the middle, on a cache line of its own. */
    private final AtomicIntegerArray condition = new AtomicIntegerArray(32);

    public ParkingFence() {
        waiter.start();
        LockSupport.unpark(waiter);
    }

    private void await() {
        var _ = condition.get(16); // The waker must win this line back.
        line.await();
        while (condition.get(16) == 0) Parking.park(this, WaitReason.NONE, Clock.NEVER);
    }

    @Actor
    public void carrier() {
        runSteps();
    }

    @Actor
    public void waker() {
        line.await();
        condition.setRelease(16, 1);
        Parking.wake(waiter);
    }

    @Arbiter
    public void afterwards(Z_Result result) {
        runSteps();
        result.r1 = !waiter.isAlive();
    }

    private void runSteps() {
        for (Runnable next = step.getAndSet(null); next != null; next = step.getAndSet(null)) next.run();
    }
}
