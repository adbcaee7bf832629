package dev.treadle.internal.doctor;

import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.CoarseClock;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The state of the JVM at one of the moments when the doctor sampled it.
 *
 * @param tick when, by the coarse clock
 * @param population the exact number of goroutines and of the program's platform threads
 * @param threads some of those, in any state
 * @param onCpu those that compute
 * @param relations who waits for whom, which only some samples have
 */
record Sample(
        int tick,
        long population,
        List<Observation> threads,
        List<OnCpu> onCpu,
        Map<SchedulerCore, Load> loads,
        @Nullable Relations relations) {

    static final int TICKS_PER_SECOND = (int) (1_000_000_000 / CoarseClock.NANOS);

    /** Returns the time from the first to the last. */
    static double seconds(List<Sample> samples) {
        return Math.max(samples.getLast().tick() - samples.getFirst().tick(), 1) / (double) TICKS_PER_SECOND;
    }

    /** One scheduler's state, and what its Ms compute. */
    record Load(SchedulerSnapshot state, long runnable, List<OnCpu> onCpu) {}

    /** What a stack shows of a computation. */
    enum Work {
        /** On a file or a socket, which a quick device does without a wait. */
        IO,
        /** A loop that only reads. */
        BUSY_WAIT,
        REGEX,
        OTHER
    }

    /**
     * A thread that computes, or a goroutine that has been suspended since the last sample.
     *
     * @param processor -1 if it has none
     * @param longWork whether the scheduler has found that it computes for long
     * @param site null if its stack was not read
     * @param cpuNanos what its OS thread has used since the last sample
     * @param paused whether it is known to have waited since the doctor began
     */
    record OnCpu(
            long id,
            int processor,
            Activity activity,
            boolean longWork,
            @Nullable StackTraceElement site,
            long cpuNanos,
            boolean paused,
            Work work,
            boolean inRequest) {}
}
