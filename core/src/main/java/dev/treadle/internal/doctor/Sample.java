package dev.treadle.internal.doctor;

import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The state of the JVM at one of the moments when the doctor sampled it.
 *
 * @param goroutines goroutines in any state, picked by id
 * @param stride one in this many of those that have run since the doctor began are in the sample
 */
record Sample(Map<SchedulerCore, Load> loads, List<GoroutineSample> goroutines, int stride) {
    /** One scheduler's state, and what its Ms compute. */
    record Load(SchedulerSnapshot state, long runnable, List<OnCpu> onCpu) {}

    /**
     * A goroutine that computes, or has been suspended since the last sample.
     *
     * @param processor -1 if it has none
     * @param site null if its stack was not read
     * @param longWork whether the scheduler has found that it computes for long
     * @param cpuNanos what its M has used since the last sample
     * @param paused whether it is known to have started or waited since the doctor began
     * @param inIo whether it is working on a file or a socket, which a quick device does without a wait
     */
    record OnCpu(
            long id,
            int processor,
            Activity activity,
            boolean longWork,
            @Nullable StackTraceElement site,
            long cpuNanos,
            boolean paused,
            boolean inIo) {}
}
