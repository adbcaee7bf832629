package dev.treadle.internal.doctor;

import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.os.ProcessLoad;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the collector and the system have treated the process between two moments. These are cheap to read, and need no stack, so
 * the doctor has them however sick the program is.
 *
 * @param pauseNanos for which the collector stopped the program
 * @param cycleNanos for which a concurrent collector ran
 * @param processNanos the CPU time of the whole process
 * @param machineNanos that of all processes
 * @param ranNanos the CPU time of the program's threads
 * @param delayedNanos for which those were ready, and got no CPU
 */
record Vitals(
        long nanos,
        int cpus,
        long pauseNanos,
        long cycleNanos,
        long heapUsed,
        long heapLimit,
        long processNanos,
        long machineNanos,
        long ranNanos,
        long delayedNanos,
        long periods,
        long throttledPeriods,
        long descriptors,
        long descriptorLimit) {

    /** G1 aims at 8%, and Parallel at 1%. */
    private static final double GC_SHARE = 0.3;

    private static final double THROTTLED_SHARE = 0.25;
    private static final double NEARLY_ALL = 0.9;
    /** A process that gets more of its CPUs than this is crowded by its own threads. */
    private static final double OWN_SHARE = 0.7;

    /** The counters at one moment. */
    record Reading(long at, long pauseMillis, long cycleMillis, ProcessLoad load) {
        static Reading now() {
            long pauses = 0;
            long cycles = 0;
            for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
                if (collector.getName().endsWith("Cycles")) cycles += collector.getCollectionTime();
                else pauses += collector.getCollectionTime();
            }
            long at = System.nanoTime(); // Next to the reading of the process's CPU time, which comes first.
            return new Reading(at, pauses, cycles, ProcessLoad.of(Path.of("/")));
        }
    }

    static Vitals since(Reading before) {
        Reading now = Reading.now();
        Runtime runtime = Runtime.getRuntime();
        ProcessLoad.ThreadTimes times = now.load().since(before.load());
        return new Vitals(
                now.at() - before.at(),
                runtime.availableProcessors(),
                (now.pauseMillis() - before.pauseMillis()) * 1_000_000,
                (now.cycleMillis() - before.cycleMillis()) * 1_000_000,
                runtime.totalMemory() - runtime.freeMemory(),
                runtime.maxMemory(),
                now.load().cpuNanos() - before.load().cpuNanos(),
                now.load().machineNanos() - before.load().machineNanos(),
                times.ranNanos(),
                times.delayedNanos(),
                now.load().periods() - before.load().periods(),
                now.load().throttledPeriods() - before.load().throttledPeriods(),
                now.load().descriptors(),
                now.load().descriptorLimit());
    }

    /** Returns the share that the program's threads got of the CPU time that they wanted. */
    double shareGranted() {
        return delayedNanos <= 0 ? 1 : (double) ranNanos / (ranNanos + delayedNanos);
    }

    boolean collectorThrashes() {
        return pauseNanos >= GC_SHARE * nanos
                || (cycleNanos >= NEARLY_ALL * nanos && heapUsed >= NEARLY_ALL * heapLimit);
    }

    boolean isThrottled() {
        return throttledPeriods > 1 && throttledPeriods >= THROTTLED_SHARE * periods;
    }

    /** Its threads waited for a CPU for half of the time, and half as long again as they ran, and not because of each other. */
    boolean isStarved() {
        return 2 * delayedNanos >= nanos
                && 2 * delayedNanos >= 3 * ranNanos
                && 2 * (machineNanos - processNanos) >= nanos
                && processNanos < OWN_SHARE * cpus * nanos;
    }

    /** It has most of its CPUs, and its threads wait for them for longer than they run. */
    boolean isOverloaded() {
        return delayedNanos >= ranNanos && processNanos >= OWN_SHARE * cpus * nanos;
    }

    /** Adds the findings, with the code that was seen to run most. */
    void judge(@Nullable StackTraceElement busiest, List<Problem> problems) {
        if (collectorThrashes()) {
            boolean pauses = pauseNanos >= GC_SHARE * nanos;
            // Without a formatter, whose first use is slow where the program gets next to no time.
            problems.add(new Problem(
                    Cause.GC_PRESSURE,
                    busiest,
                    "The collector " + (pauses ? "stopped the program" : "ran") + " for "
                            + Math.min(100 * (pauses ? pauseNanos : cycleNanos) / nanos, 100)
                            + "% of the time. The heap holds "
                            + (heapUsed >> 20) + " of " + (heapLimit >> 20) + " MB."));
        } else if (isThrottled()) {
            problems.add(Problem.of(
                    Cause.CPU_THROTTLED,
                    busiest,
                    "The process used up its CPU quota, and was stopped, in %d of %d periods.",
                    throttledPeriods,
                    periods));
        } else if (isStarved()) {
            problems.add(Problem.of(
                    Cause.CPU_STARVED,
                    null,
                    "Its threads ran for %.1f s, and waited %.1f s for one of %d CPUs, which other processes had.",
                    ranNanos / 1e9,
                    delayedNanos / 1e9,
                    cpus));
        }
        if (descriptorLimit > 0 && descriptors >= NEARLY_ALL * descriptorLimit) {
            problems.add(Problem.of(
                    Cause.LIMIT_REACHED,
                    null,
                    "It has %,d files and sockets open, and may have %,d.",
                    descriptors,
                    descriptorLimit));
        }
    }
}
