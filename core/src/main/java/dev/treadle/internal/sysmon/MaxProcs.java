package dev.treadle.internal.sysmon;

import dev.treadle.diagnostics.SchedulerStats.MaxProcsSource;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.os.Affinity;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.SystemMonitor.View;
import java.util.OptionalInt;

/** Decides how many Ps a scheduler has: a setting, or else the CPUs that it may use, which it then follows. */
public final class MaxProcs {
    private record Choice(int count, MaxProcsSource source) {}

    /** What the machine grants. A test supplies its own, since a quota cannot lower the number on two CPUs. */
    static class Cpus {
        int available() {
            return Runtime.getRuntime().availableProcessors();
        }

        OptionalInt allowed() {
            return Affinity.allowedCpus();
        }
    }

    volatile Cpus cpus = new Cpus();

    private final Sysmon sysmon;
    private final View view;
    private final boolean obeysQuota;
    private final boolean updates;
    private final SpinLock lock = new SpinLock();
    // Written under lock.
    private volatile MaxProcsSource source = MaxProcsSource.AFFINITY;

    MaxProcs(Sysmon sysmon, View view) {
        this.sysmon = sysmon;
        this.view = view;
        this.obeysQuota = view.scheduler().options().settings().obeysQuota();
        this.updates = view.scheduler().options().settings().updatesMaxProcs();
    }

    /** Refuses a number that a user gave, if it is out of range. */
    public static int check(int count) {
        if (count >= 1 && count <= Settings.MAX_PROCS_LIMIT) return count;
        throw new IllegalArgumentException(
                "maxProcs must be from 1 to " + Settings.MAX_PROCS_LIMIT + ", but is " + count);
    }

    public static MaxProcs of(SchedulerCore scheduler) {
        return Sysmon.of(scheduler).maxProcs;
    }

    MaxProcsSource source() {
        return source;
    }

    /** Creates the first Ps. */
    public void begin() {
        apply(firstChoice(), false);
    }

    /** Returns the previous number, and changes nothing for a count below 1. */
    public int set(int count) {
        Preemption.checkpoint();
        if (count < 1) return view.processors().count();
        return apply(new Choice(check(count), MaxProcsSource.CALL), false);
    }

    /** Goes back to following the machine. */
    public void follow() {
        Preemption.checkpoint();
        apply(ofMachine(), false);
    }

    /** Sysmon calls this each second. */
    void update() {
        if (updates && isFollowing()) apply(ofMachine(), true);
    }

    private boolean isFollowing() {
        return source == MaxProcsSource.AFFINITY || source == MaxProcsSource.QUOTA;
    }

    private int apply(Choice choice, boolean onlyIfFollowing) {
        lock.lock();
        try {
            int previous = view.processors().count();
            if (onlyIfFollowing && !isFollowing()) return previous;
            sysmon.prepareForProcessors(choice.count());
            view.processors().resize(choice.count());
            source = choice.source();
            return previous;
        } finally {
            lock.unlock();
        }
    }

    private Choice firstChoice() {
        OptionalInt given = view.scheduler().options().maxProcs();
        if (given.isPresent()) return new Choice(given.getAsInt(), MaxProcsSource.BUILDER);
        given = view.scheduler().options().settings().maxProcs();
        if (given.isPresent()) return new Choice(given.getAsInt(), MaxProcsSource.PROPERTY);
        given = view.scheduler().options().settings().goMaxProcs();
        if (given.isPresent()) return new Choice(given.getAsInt(), MaxProcsSource.ENVIRONMENT);
        // Only the default scheduler stands in for the JDK's.
        if (!view.scheduler().lifecycle().isClosable()) given = JdkProperties.parallelism();
        if (given.isEmpty()) return ofMachine();
        return new Choice(Math.min(given.getAsInt(), Settings.MAX_PROCS_LIMIT), MaxProcsSource.PROPERTY);
    }

    /** The JVM's count is the lesser of affinity and quota, so a quota shows as a count below the affinity. */
    private Choice ofMachine() {
        int available = Math.min(cpus.available(), Settings.MAX_PROCS_LIMIT);
        int allowed = Math.min(cpus.allowed().orElse(available), Settings.MAX_PROCS_LIMIT);
        if (available >= allowed) return new Choice(available, MaxProcsSource.AFFINITY);
        return obeysQuota
                ? new Choice(Math.max(available, 2), MaxProcsSource.QUOTA)
                : new Choice(allowed, MaxProcsSource.AFFINITY);
    }
}
