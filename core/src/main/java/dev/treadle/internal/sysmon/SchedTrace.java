package dev.treadle.internal.sysmon;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.timer.Clock;

/** Prints {@code GODEBUG=schedtrace} lines, on sysmon. */
public final class SchedTrace {
    private static final long MILLISECOND = 1_000_000;

    private final SchedulerCore scheduler;
    private final long periodNanos;
    private final boolean detailed;
    private long firstAt = -1;
    private long dueAt;

    SchedTrace(SchedulerCore scheduler) {
        this.scheduler = scheduler;
        this.periodNanos = scheduler.options().settings().schedTraceMillis() * MILLISECOND;
        this.detailed = scheduler.options().settings().schedDetail();
    }

    public static String line(SchedulerSnapshot state, long millis) {
        StringBuilder line = summary(state, millis).append(" [");
        for (int length : state.localQueues()) line.append(' ').append(length);
        line.append(" ] schedticks=[");
        for (int tick : state.schedTicks()) line.append(' ').append(Integer.toUnsignedString(tick));
        return line.append(" ]").toString();
    }

    static StringBuilder summary(SchedulerSnapshot state, long millis) {
        var line = new StringBuilder("SCHED " + millis + "ms: gomaxprocs=" + state.maxProcs());
        line.append(" idleprocs=").append(state.idleProcs());
        line.append(" threads=").append(state.threads());
        line.append(" spinningthreads=").append(state.spinningThreads());
        line.append(" needspinning=").append(state.needsSpinning() ? 1 : 0);
        line.append(" idlethreads=").append(state.idleThreads());
        return line.append(" runqueue=").append(state.globalQueue());
    }

    long nanosUntilDue() {
        return periodNanos == 0 ? Clock.NEVER : dueAt - Clock.now();
    }

    void printIfDue() {
        if (nanosUntilDue() > 0) return;
        long now = Clock.now();
        if (firstAt < 0) firstAt = now;
        dueAt = now + periodNanos;
        long millis = (now - firstAt) / MILLISECOND;
        if (detailed) StandardError.println(String.join(System.lineSeparator(), SchedDetail.lines(scheduler, millis)));
        else StandardError.println(line(SchedulerSnapshot.of(scheduler), millis));
    }
}
