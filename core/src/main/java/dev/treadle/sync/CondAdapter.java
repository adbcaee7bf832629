package dev.treadle.sync;

import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.Date;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;

/** A {@link Cond} under the contract of {@link Condition}. */
@SuppressWarnings("WaitNotInLoop") // The caller has the loop.
record CondAdapter(Cond cond) implements Condition {
    @Override
    public void await() throws InterruptedException {
        var _ = awaitUpTo(Clock.NEVER);
    }

    @Override
    public void awaitUninterruptibly() {
        var _ = cond.await(false, Clock.NEVER, null);
    }

    @Override
    public long awaitNanos(long nanos) throws InterruptedException {
        long deadline = Clock.after(nanos);
        var _ = awaitUpTo(deadline);
        return deadline - Clock.now();
    }

    @Override
    public boolean await(long time, TimeUnit unit) throws InterruptedException {
        return awaitUpTo(Clock.after(unit.toNanos(time)));
    }

    @Override
    public boolean awaitUntil(Date deadline) throws InterruptedException {
        return awaitUpTo(Clock.after(Clock.nanos(Duration.between(Clock.instant(), deadline.toInstant()))));
    }

    @Override
    public void signal() {
        cond.signal();
    }

    @Override
    public void signalAll() {
        cond.broadcast();
    }

    private boolean awaitUpTo(long deadline) throws InterruptedException {
        if (Thread.interrupted()) throw new InterruptedException();
        if (cond.await(true, deadline, null)) return true;
        if (Thread.interrupted()) throw new InterruptedException();
        return false;
    }
}
