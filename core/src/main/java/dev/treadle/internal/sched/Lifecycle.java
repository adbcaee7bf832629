package dev.treadle.internal.sched;

import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.jdk.CarrierWaits;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts a scheduler's goroutines, and decides that it ends once it is closing and they have finished.
 *
 * <p>The danger is a goroutine that is accepted just as the count is found to be zero. One that a goroutine starts is
 * covered by its creator. Any other is counted first and checks for closing second, while sysmon does the reverse.
 */
public final class Lifecycle {
    /** The goroutines that have started, and how many of them have not finished. */
    public record Count(long created, long live) {}

    /** Counts the starts that goroutines have made, and all ends. It reads the ends first. */
    interface Host {
        Count countOnMachines();
    }

    private final Host host;
    private final boolean closable;

    // Goroutines from outside.
    private final AtomicLong offered = new AtomicLong();
    private final AtomicLong rejected = new AtomicLong();

    private volatile boolean closing;
    private volatile boolean aborting;

    // Written by sysmon.
    private volatile boolean counting;
    private volatile boolean drained;
    private volatile boolean stopped;

    Lifecycle(Host host, boolean closable) {
        this.host = host;
        this.closable = closable;
    }

    public long liveGoroutines() {
        return count().live();
    }

    /** Reads ends before beginnings, so it can only err upwards. */
    public Count count() {
        long refused = rejected.get();
        Count inside = host.countOnMachines();
        long outside = offered.get() - refused;
        return new Count(inside.created() + outside, inside.live() + outside);
    }

    /** Counts a goroutine that another kind of thread starts, unless the scheduler is closing. */
    boolean admitFromOutside() {
        offered.incrementAndGet();
        return !closing || reject();
    }

    /** Admits until the very end, since a goroutine of a closing scheduler may wait for a timer's function. */
    boolean admitDeferred() {
        offered.incrementAndGet();
        // Sysmon's present count may or may not have seen this one.
        for (int round = 0; counting; round++) CarrierWaits.backOff(round);
        return !drained || reject();
    }

    private boolean reject() {
        rejected.incrementAndGet();
        return false;
    }

    /** Tells whether this is a scheduler of the program's own. The default one never ends. */
    public boolean isClosable() {
        return closable;
    }

    public boolean isClosing() {
        return closing;
    }

    void beginClosing() {
        closing = true;
    }

    /** Tells whether each goroutine is to be interrupted. */
    boolean isAborting() {
        return aborting;
    }

    void beginAborting() {
        aborting = true;
    }

    /** Sysmon only. Once this is true, nothing more is admitted. */
    public boolean isDrained() {
        if (drained) return true; // Another count could meet a goroutine that is being refused, and say no.
        if (!closing || liveGoroutines() != 0) return false;
        counting = true;
        try {
            drained = liveGoroutines() == 0;
        } finally {
            counting = false;
        }
        return drained;
    }

    boolean isStopped() {
        return stopped;
    }

    void markStopped() {
        if (Invariants.ON && !drained) Invariants.broken("a scheduler stops only when it has no goroutine");
        stopped = true;
    }
}
