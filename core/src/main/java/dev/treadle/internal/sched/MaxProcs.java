package dev.treadle.internal.sched;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.os.Affinity;
import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.jdk.SpinLock;
import java.util.OptionalInt;

/** Decides how many Ps a scheduler has (P1 to P6). */
public final class MaxProcs {
    /** Where the number came from. */
    public enum Source {
        BUILDER,
        PROPERTY,
        ENVIRONMENT,
        CALL,
        AFFINITY,
        QUOTA
    }

    private record Choice(int count, Source source) {}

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

    private final SchedulerCore scheduler;
    private final boolean obeysQuota;
    private final boolean updates;
    private final SpinLock lock = new SpinLock();
    // Written under lock.
    private volatile Source source = Source.AFFINITY;

    MaxProcs(SchedulerCore scheduler) {
        this.scheduler = scheduler;
        this.obeysQuota = scheduler.options.settings().obeysQuota();
        this.updates = scheduler.options.settings().updatesMaxProcs();
    }

    /** Refuses a number that a user gave, if it is out of range. */
    public static int check(int count) {
        if (count >= 1 && count <= Settings.MAX_PROCS_LIMIT) return count;
        throw new IllegalArgumentException(
                "maxProcs must be from 1 to " + Settings.MAX_PROCS_LIMIT + ", but is " + count);
    }

    Source source() {
        return source;
    }

    void begin() {
        apply(firstChoice(), false);
    }

    int set(int count) {
        return apply(new Choice(check(count), Source.CALL), false);
    }

    void follow() {
        apply(ofMachine(), false);
    }

    /** Sysmon calls this each second (P4). */
    void update() {
        if (updates && isFollowing()) apply(ofMachine(), true);
    }

    private boolean isFollowing() {
        return source == Source.AFFINITY || source == Source.QUOTA;
    }

    private int apply(Choice choice, boolean onlyIfFollowing) {
        lock.lock();
        try {
            int previous = scheduler.maxProcs();
            if (onlyIfFollowing && !isFollowing()) return previous;
            scheduler.processors.resize(choice.count());
            source = choice.source();
            return previous;
        } finally {
            lock.unlock();
        }
    }

    private Choice firstChoice() {
        OptionalInt given = scheduler.options.maxProcs();
        if (given.isPresent()) return new Choice(given.getAsInt(), Source.BUILDER);
        given = scheduler.options.settings().maxProcs();
        if (given.isPresent()) return new Choice(given.getAsInt(), Source.PROPERTY);
        given = scheduler.options.settings().goMaxProcs();
        if (given.isPresent()) return new Choice(given.getAsInt(), Source.ENVIRONMENT);
        // Only the default scheduler stands in for the JDK's.
        if (!scheduler.lifecycle.isClosable()) given = JdkProperties.parallelism();
        if (given.isEmpty()) return ofMachine();
        return new Choice(Math.min(given.getAsInt(), Settings.MAX_PROCS_LIMIT), Source.PROPERTY);
    }

    /** The JVM's count is the lesser of affinity and quota, so a quota shows as a count below the affinity (P2). */
    private Choice ofMachine() {
        int available = Math.min(cpus.available(), Settings.MAX_PROCS_LIMIT);
        int allowed = Math.min(cpus.allowed().orElse(available), Settings.MAX_PROCS_LIMIT);
        if (available >= allowed) return new Choice(available, Source.AFFINITY);
        return obeysQuota ? new Choice(Math.max(available, 2), Source.QUOTA) : new Choice(allowed, Source.AFFINITY);
    }
}
