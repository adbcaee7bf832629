package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.GoroutineList;
import dev.treadle.internal.diag.LatencyHistogram;
import dev.treadle.internal.diag.LatencySampler;
import dev.treadle.internal.diag.MetricsCollector;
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

/** The doctor's evidence: a few dozen looks at the JVM, each of bounded cost, and what a {@link EventCounter} saw. */
final class Evidence {
    private static final int LOOKS = 30;
    /** With fewer, "most of the time" means little. */
    static final int FEWEST_LOOKS = 9;
    /** For each look, of the goroutines that have moved and of those that have not. */
    private static final int SAMPLE = 256;

    /** For each look, of the goroutines that compute. */
    private static final int MOST_STACKS = 64;
    /** Reading the stack of a detached goroutine waits until it gets a CPU, which is long where there are many. */
    private static final int MOST_DETACHED_STACKS = 2;

    final List<Sample> looks = new ArrayList<>();
    final EventCounter witness = new EventCounter();
    final MetricsCollector before = MetricsCollector.read();
    MetricsCollector after = before;
    long nanos;
    /** The CPU time of all Ms. */
    long cpuNanos;

    private final int startTick = CoarseClock.advance();
    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final Map<Long, Long> cpuByMachine = new HashMap<>();
    /** How many goroutines had moved at the last look, and how many had not. */
    private long moved;

    private long still;

    private Evidence() {}

    /** {@code pause} waits, and returns false to have it finish early. */
    static Evidence keep(Duration time, Predicate<Duration> pause) {
        var watch = new Evidence();
        LatencySampler.start();
        try {
            Observers.add(watch.witness);
            watch.run(Clock.nanos(time), pause);
        } finally {
            Observers.remove(watch.witness);
            LatencySampler.stop();
        }
        return watch;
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
        var _ = pick(Integer.MAX_VALUE, Integer.MAX_VALUE); // Counts, for the first look's strides.
        long rest;
        do {
            long began = Clock.now();
            look();
            long spent = Clock.now() - began;
            rest = Math.max(limit / LOOKS - spent, looks.size() == 1 ? 0 : spent); // At most half of a CPU.
        } while ((Clock.now() - start < limit || looks.size() < FEWEST_LOOKS) && pause.test(Duration.ofNanos(rest)));
        nanos = Clock.now() - start;
        after = MetricsCollector.read();
    }

    private void look() {
        Map<SchedulerCore, Sample.Load> loads = new HashMap<>();
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            loads.put(
                    scheduler,
                    new Sample.Load(SchedulerSnapshot.of(scheduler), Inspector.runnable(scheduler), onCpu(scheduler)));
        }
        int movedStride = strideFor(moved);
        int stillStride = strideFor(still);
        List<GoroutineSample> sample = pick(movedStride, stillStride).stream()
                .filter(routine -> !routine.thread().equals(Thread.currentThread()) && !isDetached(routine))
                .limit(8L * SAMPLE) // The counts may have leapt since the last look.
                .map(routine -> GoroutineSample.of(routine, hasMoved(routine) ? movedStride : stillStride))
                .filter(Objects::nonNull)
                .toList();
        looks.add(new Sample(loads, sample, movedStride));
        witness.beginLook(sample.stream()
                .filter(sighting -> sighting.kind() == GoroutineSample.Kind.SEND)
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
        return count <= SAMPLE ? 1 : Integer.highestOneBit((int) (count / SAMPLE)) * 2;
    }

    private List<Sample.OnCpu> onCpu(SchedulerCore scheduler) {
        List<Sample.OnCpu> found = new ArrayList<>();
        int detachedStacks = 0;
        List<MachineView> machines = new ArrayList<>(Inspector.machines(scheduler));
        Collections.shuffle(machines); // So that each look reads other stacks.
        for (MachineView machine : machines) {
            long cpu = threads.getThreadCpuTime(machine.thread().threadId());
            Long earlier = cpuByMachine.put(machine.thread().threadId(), cpu);
            long used = Math.max(earlier != null ? cpu - earlier : looks.isEmpty() ? 0 : cpu, 0);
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
                    witness.hasPaused(routine.id()),
                    inIo));
        }
        return found;
    }
}
