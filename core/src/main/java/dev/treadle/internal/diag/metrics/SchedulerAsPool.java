package dev.treadle.internal.diag.metrics;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.JdkMonitoring;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.MaxProcs;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Function;

/**
 * The default scheduler as the JDK's monitoring reads it, which accepts only a {@link ForkJoinPool}. The superclass is given
 * no task, and so starts no thread.
 */
public final class SchedulerAsPool extends ForkJoinPool {
    /** The most that the JDK's scheduler accepts. */
    private static final int JDK_PARALLELISM_LIMIT = 0x7fff;

    private static final Set<Activity> COMPUTING = EnumSet.of(Activity.RUNNING, Activity.DETACHED);
    /** A suspended goroutine counts as queued, and so not here too. */
    private static final Set<Activity> MOUNTED = EnumSet.of(Activity.RUNNING, Activity.DETACHED, Activity.BLOCKED);

    private static final SchedulerAsPool INSTANCE = new SchedulerAsPool();

    private final SchedulerCore scheduler = Objects.requireNonNull(LiveSchedulers.adopting());

    /** Loads nothing until a tool asks. */
    public static final class Lazy implements Function<ForkJoinPool, ForkJoinPool> {
        @Override
        public ForkJoinPool apply(ForkJoinPool jdkPool) {
            return JdkMonitoring.threadsAreAdopted() ? INSTANCE : jdkPool;
        }
    }

    private SchedulerAsPool() {
        super(1);
    }

    @Override
    public int getParallelism() {
        return scheduler.maxProcs();
    }

    @Override
    public int setParallelism(int size) {
        if (size < 1 || size > JDK_PARALLELISM_LIMIT) {
            throw new IllegalArgumentException(
                    "The parallelism must be from 1 to " + JDK_PARALLELISM_LIMIT + ", but is " + size);
        }
        return MaxProcs.of(scheduler).set(Math.min(size, Settings.MAX_PROCS_LIMIT));
    }

    @Override
    public int getPoolSize() {
        return Inspector.machines(scheduler).size();
    }

    @Override
    public int getActiveThreadCount() {
        return machines(MOUNTED);
    }

    @Override
    public int getRunningThreadCount() {
        return machines(COMPUTING);
    }

    /** Counts all that wait for a P, so the superclass's count of submissions rightly stays 0. */
    @Override
    public long getQueuedTaskCount() {
        return Inspector.runnable(scheduler);
    }

    /** Has the JDK's fields in the JDK's order, for the scripts that parse them. */
    @Override
    public String toString() {
        SchedulerSnapshot now = SchedulerSnapshot.of(scheduler);
        return "Treadle[Running, parallelism = " + now.maxProcs()
                + ", size = " + getPoolSize()
                + ", active = " + getActiveThreadCount()
                + ", running = " + getRunningThreadCount()
                + ", steals = " + now.steals()
                + ", tasks = " + getQueuedTaskCount()
                + ", submissions = " + getQueuedSubmissionCount()
                + ", delayed = " + now.timers() + "]";
    }

    private int machines(Set<Activity> wanted) {
        return (int) Inspector.machines(scheduler).stream()
                .filter(machine -> wanted.contains(machine.activity()))
                .count();
    }
}
