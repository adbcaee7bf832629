package dev.treadle.diagnostics;

import dev.treadle.internal.account.Group;
import dev.treadle.internal.config.Text;
import java.time.Duration;

/** One scheduling group's accounts, read one after another. The totals are since the group was made. It is immutable. */
public final class GroupStats {
    private final String name;
    private final int weight;
    private final boolean overloaded;
    private final long goroutines;
    private final Duration cpuTime;
    private final Duration runnableTime;
    private final Histogram waits;

    GroupStats(Group group) {
        this.name = group.name();
        this.weight = group.weight();
        this.overloaded = group.isOverloaded();
        this.goroutines = group.goroutines();
        this.cpuTime = Duration.ofNanos(group.cpuNanos());
        this.runnableTime = Duration.ofNanos(group.waitNanos());
        this.waits = new Histogram(group.waits());
    }

    public String name() {
        return name;
    }

    public int weight() {
        return weight;
    }

    /** Tells whether its work had a standing wait for a P. */
    public boolean isOverloaded() {
        return overloaded;
    }

    /** Returns the goroutines that are in it now, in any state. */
    public long goroutines() {
        return goroutines;
    }

    /** Returns the CPU time that goroutines have used while in it. */
    public Duration cpuTime() {
        return cpuTime;
    }

    /** Returns the sum of {@link #waits}. */
    public Duration runnableTime() {
        return runnableTime;
    }

    /** Returns every wait for a P that has ended. These are not sampled. */
    public Histogram waits() {
        return waits;
    }

    @Override
    public String toString() {
        return "%s: weight %d, %d goroutines, cpu %s, waits %s%s"
                .formatted(Text.inert(name), weight, goroutines, cpuTime, waits, overloaded ? ", overloaded" : "");
    }
}
