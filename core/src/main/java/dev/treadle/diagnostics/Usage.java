package dev.treadle.diagnostics;

import dev.treadle.internal.account.Account;
import dev.treadle.internal.sched.Membership;
import java.time.Duration;

/**
 * What one goroutine uses from some moment on, whatever groups it enters. It is for tracers, whose spans need not nest and
 * may end on another thread. Any thread may read it.
 */
public final class Usage {
    private final Thread thread = Thread.currentThread();
    private final Account account = Membership.open(null);
    private final long cpuAtStart = account.cpuNanos();
    private final long waitAtStart = account.waitNanos();

    private Usage() {
        account.isKept = true;
    }

    /** Starts to measure the caller. For the rest of its life, each of its turns then reads the CPU clock twice. */
    public static Usage start() {
        return new Usage();
    }

    /** Tells whether its thread is a goroutine. On any other thread nothing is measured, and both times are zero. */
    public boolean isMeasured() {
        return account.isMeasured;
    }

    public Duration cpuTime() {
        if (isMeasured()) Membership.flush(thread);
        return Duration.ofNanos(account.cpuNanos() - cpuAtStart);
    }

    /** Returns for how long the goroutine could have run, and had no P. */
    public Duration runnableTime() {
        return Duration.ofNanos(account.waitNanos() - waitAtStart);
    }
}
