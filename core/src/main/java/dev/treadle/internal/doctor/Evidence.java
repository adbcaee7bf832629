package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.metrics.LatencyHistogram;
import dev.treadle.internal.diag.metrics.LatencySampler;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.jdk.JdkFrames;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the doctor judges by: a few dozen samples of the JVM, each of bounded cost, and the events between them. */
final class Evidence {
    private static final int SAMPLES = 30;
    /** With fewer, "most of the time" means little. */
    static final int FEWEST_SAMPLES = 9;
    /**
     * A sample has about this many of the goroutines that have run since the doctor began, and as many of the others.
     */
    private static final int GOROUTINES_PER_SAMPLE = 256;

    /** The most stacks of computing goroutines that one sample reads. */
    private static final int MOST_STACKS = 64;
    /** Reading the stack of a detached goroutine waits until it gets a CPU, which is long where there are many. */
    private static final int MOST_DETACHED_STACKS = 2;

    final List<Sample> samples = new ArrayList<>();
    final EventCounter events = new EventCounter();
    final MetricsCollector before = MetricsCollector.read();
    MetricsCollector after = before;
    long nanos;
    /** The CPU time of all Ms. */
    long cpuNanos;

    private final int startTick = CoarseClock.advance();
    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final Map<Long, Long> cpuByMachine = new HashMap<>();
    /** At the last sample, how many goroutines had run since the doctor began, and how many had not. */
    private long moved;

    private long still;

    private Evidence() {}

    /** {@code pause} waits, and returns false to have it finish early. */
    static Evidence collect(Duration time, Predicate<Duration> pause) {
        var evidence = new Evidence();
        LatencySampler.start();
        try {
            Observers.add(evidence.events);
            evidence.run(Clock.nanos(time), pause);
        } finally {
            Observers.remove(evidence.events);
            LatencySampler.stop();
        }
        return evidence;
    }

    /** Returns the commonest of the frames that are not null. */
    static <T> @Nullable StackTraceElement commonest(Stream<T> items, Function<T, @Nullable StackTraceElement> frame) {
        Map<StackTraceElement, Integer> counts = new HashMap<>();
        items.forEach(item -> {
            StackTraceElement next = frame.apply(item);
            if (next != null) counts.merge(next, 1, Integer::sum);
        });
        return counts.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(null);
    }

    double seconds() {
        return nanos / 1e9;
    }

    /** Returns a quantile of the time from runnable to running. */
    long latency(double quantile) {
        return LatencyHistogram.quantile(LatencyHistogram.difference(after.latencies(), before.latencies()), quantile);
    }

    private void run(long limit, Predicate<Duration> pause) {
        long start = Clock.now();
        // Only counts the goroutines, to set the first sample's strides.
        var _ = pick(Integer.MAX_VALUE, Integer.MAX_VALUE);
        long rest;
        do {
            long began = Clock.now();
            takeSample();
            long spent = Clock.now() - began;
            rest = Math.max(limit / SAMPLES - spent, samples.size() == 1 ? 0 : spent); // At most half of a CPU.
        } while ((Clock.now() - start < limit || samples.size() < FEWEST_SAMPLES)
                && pause.test(Duration.ofNanos(rest)));
        nanos = Clock.now() - start;
        after = MetricsCollector.read();
    }

    private void takeSample() {
        Map<SchedulerCore, Sample.Load> loads = new HashMap<>();
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            loads.put(
                    scheduler,
                    new Sample.Load(SchedulerSnapshot.of(scheduler), Inspector.runnable(scheduler), onCpu(scheduler)));
        }
        int movedStride = strideFor(moved);
        int stillStride = strideFor(still);
        List<GoroutineSample> goroutines = pick(movedStride, stillStride).stream()
                .filter(routine -> !routine.thread().equals(Thread.currentThread()) && !isDetached(routine))
                .limit(8L * GOROUTINES_PER_SAMPLE) // The counts may have leapt since the last sample.
                .map(routine -> GoroutineSample.of(routine, hasMoved(routine) ? movedStride : stillStride))
                .filter(Objects::nonNull)
                .toList();
        samples.add(new Sample(loads, goroutines, movedStride));
        events.beginSample(goroutines.stream()
                .filter(goroutine -> goroutine.kind() == GoroutineSample.Kind.SEND)
                .map(GoroutineSample::blocker)
                .collect(Collectors.toSet()));
    }

    private static boolean isDetached(Routine routine) {
        MachineView machine = Inspector.machineOf(routine);
        return machine != null && machine.activity() == Activity.DETACHED;
    }

    /** A million idle connections must not crowd the few goroutines that do something out of the sample. */
    private List<Routine> pick(int movedStride, int stillStride) {
        moved = 0;
        still = 0;
        return GoroutineList.routines(routine -> {
            boolean hasMoved = hasMoved(routine);
            if (hasMoved) moved++;
            else still++;
            return GoroutineList.isSampled(routine.id(), hasMoved ? movedStride : stillStride);
        });
    }

    private boolean hasMoved(Routine routine) {
        return Inspector.waitingSince(routine) - startTick >= 0
                || !Stacks.isWaiting(VirtualThreads.state(routine.thread()));
    }

    /** A power of two, so that a sparser sample is part of a denser one. */
    private static int strideFor(long count) {
        return count <= GOROUTINES_PER_SAMPLE ? 1 : Integer.highestOneBit((int) (count / GOROUTINES_PER_SAMPLE)) * 2;
    }

    private List<Sample.OnCpu> onCpu(SchedulerCore scheduler) {
        List<Sample.OnCpu> found = new ArrayList<>();
        int detachedStacks = 0;
        List<MachineView> machines = new ArrayList<>(Inspector.machines(scheduler));
        Collections.shuffle(machines); // So that each sample reads other stacks.
        for (MachineView machine : machines) {
            long cpu = threads.getThreadCpuTime(machine.thread().threadId());
            Long earlier = cpuByMachine.put(machine.thread().threadId(), cpu);
            long used = Math.max(earlier != null ? cpu - earlier : samples.isEmpty() ? 0 : cpu, 0);
            cpuNanos += used;
            Routine routine = machine.routine();
            if (routine == null || routine.thread().equals(Thread.currentThread())) continue;
            Activity activity = machine.activity();
            if (activity == Activity.BLOCKED || (activity == Activity.SUSPENDED && used == 0)) continue;
            boolean reads = found.size() < MOST_STACKS
                    && (activity != Activity.DETACHED || detachedStacks++ < MOST_DETACHED_STACKS);
            List<StackTraceElement> stack = reads ? Frames.visible(Stacks.of(routine.thread())) : List.of();
            boolean inIo =
                    stack.stream().takeWhile(frame -> !Frames.isProgram(frame)).anyMatch(JdkFrames::isIo);
            found.add(new Sample.OnCpu(
                    routine.id(),
                    machine.processor(),
                    activity,
                    Inspector.isLongWork(routine),
                    Frames.site(stack),
                    used,
                    events.hasPaused(routine.id()),
                    inIo));
        }
        return found;
    }
}
