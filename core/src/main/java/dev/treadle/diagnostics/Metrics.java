package dev.treadle.diagnostics;

import dev.treadle.internal.diag.metrics.MetricsCollector;
import java.time.Duration;

/**
 * Go's {@code /sched} metrics and a few more, summed over the JVM's schedulers at about one moment. Counts of events
 * include those of schedulers that have ended. Times grow only while {@linkplain Diagnostics#sampleTimes they are
 * sampled}.
 */
public final class Metrics implements Report {
    private final MetricsCollector figures;

    Metrics(MetricsCollector figures) {
        this.figures = figures;
    }

    /** Returns the number of Ps. */
    public long maxProcs() {
        return figures.maxProcs();
    }

    /** Returns the OS threads: Ms and sysmons. */
    public long threads() {
        return figures.threads();
    }

    /** Returns how many OS threads have ever started. */
    public long threadsCreated() {
        return figures.threadsCreated();
    }

    /** Returns the goroutines that have started and not ended. */
    public long goroutines() {
        return figures.goroutines();
    }

    /** Returns how many goroutines have ever started. */
    public long goroutinesCreated() {
        return figures.goroutinesCreated();
    }

    /** Returns the goroutines that compute, detached ones included. */
    public long running() {
        return figures.running();
    }

    /** Returns the goroutines that wait for a P, suspended and held ones included. */
    public long runnable() {
        return figures.runnable();
    }

    /** Returns the goroutines that wait for anything else, and hold no thread. */
    public long waiting() {
        return figures.waiting();
    }

    /** Returns the goroutines that hold a thread in a blocking call: Go's {@code not-in-go}. */
    public long blocked() {
        return figures.blocked();
    }

    /** Returns the goroutines that compute without a P. */
    public long detached() {
        return figures.detached();
    }

    /** Returns the runnable goroutines that are stopped on their OS threads. */
    public long suspended() {
        return figures.suspended();
    }

    /** Returns the runnable goroutines that compute for long, have yielded, and wait for their turn. */
    public long queuedLongWork() {
        return figures.queuedLongWork();
    }

    /** Returns the runnable goroutines that are held behind long work: new ones, or to save memory all short work. */
    public long held() {
        return figures.held();
    }

    /** Returns those of the held goroutines that wait because long work has much of the heap. */
    public long heldForMemory() {
        return figures.heldForMemory();
    }

    /** Returns how often a P has taken goroutines from another. */
    public long steals() {
        return figures.steals();
    }

    /** Returns how often a P has left a blocked goroutine. */
    public long handOffs() {
        return figures.handOffs();
    }

    /** Returns how often a goroutine has yielded when asked, or been suspended. */
    public long preemptions() {
        return figures.preemptions();
    }

    /** Returns how often a P has left a goroutine that went on computing. */
    public long detaches() {
        return figures.detaches();
    }

    /** Returns one in eight of the times that goroutines spent runnable, suspended or held before they ran. */
    public Histogram schedulingLatency() {
        return new Histogram(figures.latencies());
    }

    /** Returns the collector's pauses, which the JVM gives in whole milliseconds. */
    public Histogram gcPauses() {
        return new Histogram(figures.pauses());
    }

    /** Returns an estimate of the total time that goroutines have waited for locks and monitors. */
    public Duration lockWait() {
        return Duration.ofNanos(figures.lockWaitNanos());
    }

    @Override
    public String toJson() {
        return figures.json().toString();
    }

    @Override
    public String toString() {
        return figures.text();
    }
}
