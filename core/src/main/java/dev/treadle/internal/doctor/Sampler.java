package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.MethodCode;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.WaitGraph;
import dev.treadle.internal.doctor.Observation.Place;
import dev.treadle.internal.doctor.Sample.OnCpu;
import dev.treadle.internal.doctor.Sample.Work;
import dev.treadle.internal.jdk.JdkFrames;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Takes {@link Sample}s, each of bounded cost. */
final class Sampler {
    /** Each graph visits every goroutine, so only one sample in this many has one. */
    private static final int SAMPLES_PER_GRAPH = 3;

    private static final long SEARCH_NANOS = 300_000_000;
    /** The most stacks of computing goroutines that one sample reads. */
    private static final int MOST_STACKS = 64;
    /** Reading the stack of a thread that computes waits until it gets a CPU, which is long where there are many. */
    private static final long COMPUTING_STACKS_NANOS = 40_000_000;

    private static final int MOST_PLATFORM_THREADS = 512;

    private final Thread caller;
    private final EventCounter events;
    private final ThreadReader reader;
    private final MethodCode code = new MethodCode();
    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final Map<Long, Long> cpuByMachine = new HashMap<>();
    private final Set<Long> waitedPlatformThreads = new HashSet<>();
    private final int startTick = CoarseClock.advance();
    private int taken;
    private long stackNanosLeft;
    private long machineCpuNanos;

    /** It leaves out the thread that asked for the doctor. */
    Sampler(Thread caller, EventCounter events) {
        this.caller = caller;
        this.events = events;
        this.reader = new ThreadReader(events);
    }

    /** Returns the CPU time of all Ms since the first sample. */
    long machineCpuNanos() {
        return machineCpuNanos;
    }

    Sample take() {
        int tick = CoarseClock.advance();
        reader.beginSample();
        stackNanosLeft = COMPUTING_STACKS_NANOS;
        Map<SchedulerCore, Sample.Load> loads = new HashMap<>();
        List<OnCpu> onCpu = new ArrayList<>();
        long population = 0;
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            var load =
                    new Sample.Load(SchedulerSnapshot.of(scheduler), Inspector.runnable(scheduler), onCpu(scheduler));
            loads.put(scheduler, load);
            onCpu.addAll(load.onCpu());
            population += load.state().goroutines();
        }
        Map<Thread, Observation> seen = new LinkedHashMap<>();
        StratifiedSample.take(startTick).forEach((routine, weight) -> {
            Observation one =
                    routine.thread().equals(caller) || isDetached(routine) ? null : reader.read(routine.thread());
            if (one != null) seen.put(routine.thread(), one.weighing(weight));
        });
        population += readPlatformThreads(seen, onCpu);
        events.beginSample(seen.values().stream()
                .filter(one -> one.kind() == WaitKind.SEND || one.kind() == WaitKind.POOL)
                .map(Observation::blocker)
                .collect(Collectors.toSet()));
        Relations relations = taken++ % SAMPLES_PER_GRAPH != 1
                ? null
                : Relations.of(
                        new WaitGraph(GoroutineList.routines(_ -> true), SEARCH_NANOS, true), seen, this::placeOf);
        return new Sample(tick, population, List.copyOf(seen.values()), onCpu, loads, relations);
    }

    private @Nullable Place placeOf(Thread thread) {
        Observation one = reader.read(thread);
        return one == null ? null : one.place();
    }

    private static boolean isDetached(Routine routine) {
        MachineView machine = Inspector.machineOf(routine);
        return machine != null && machine.activity() == Activity.DETACHED;
    }

    /** Returns how many the program has. */
    private int readPlatformThreads(Map<Thread, Observation> seen, List<OnCpu> onCpu) {
        List<Thread> own = new ArrayList<>();
        for (Thread thread : Locks.platformThreads()) {
            ThreadGroup group = thread.getThreadGroup();
            boolean jvms = group == null || group.getParent() == null;
            if (!jvms && !ServiceThread.isOurs(thread) && !thread.equals(caller)) own.add(thread);
        }
        int stride = Integer.highestOneBit(2 * (own.size() / MOST_PLATFORM_THREADS) + 1);
        stackNanosLeft = COMPUTING_STACKS_NANOS;
        for (Thread thread : own) {
            if (!GoroutineList.isSampled(thread.threadId(), stride)) continue;
            boolean computed = !waitedPlatformThreads.contains(-thread.threadId()) && taken > 0;
            if (computed && stackNanosLeft <= 0) continue;
            long start = Clock.now();
            Observation one = reader.read(thread);
            if (one == null) continue;
            seen.put(thread, one.weighing(stride));
            if (one.kind() != WaitKind.NONE) {
                if (taken > 0) waitedPlatformThreads.add(one.id());
                continue;
            }
            stackNanosLeft -= Clock.now() - start;
            boolean paused = waitedPlatformThreads.contains(one.id());
            onCpu.add(onCpu(
                    thread, one.id(), -1, Activity.RUNNING, true, one.place().stack(), reader.cpuNanos(one), paused));
        }
        return own.size();
    }

    private List<OnCpu> onCpu(SchedulerCore scheduler) {
        List<OnCpu> found = new ArrayList<>();
        List<MachineView> machines = new ArrayList<>(Inspector.machines(scheduler));
        Collections.shuffle(machines); // So that each sample reads other stacks.
        for (MachineView machine : machines) {
            long cpu = threads.getThreadCpuTime(machine.thread().threadId());
            Long earlier = cpuByMachine.put(machine.thread().threadId(), cpu);
            long used = Math.max(earlier != null ? cpu - earlier : taken == 0 ? 0 : cpu, 0);
            machineCpuNanos += used;
            Routine routine = machine.routine();
            if (routine == null || routine.thread().equals(caller)) continue;
            Activity activity = machine.activity();
            if (activity == Activity.BLOCKED || (activity == Activity.SUSPENDED && used == 0)) continue;
            long start = Clock.now();
            boolean reads = found.size() < MOST_STACKS && stackNanosLeft > 0;
            List<StackTraceElement> stack = reads ? Frames.visible(Stacks.of(routine.thread())) : List.of();
            stackNanosLeft -= Clock.now() - start;
            long id = routine.id();
            boolean isLong = Inspector.isLongWork(routine);
            found.add(onCpu(
                    routine.thread(), id, machine.processor(), activity, isLong, stack, used, events.hasPaused(id)));
        }
        return found;
    }

    private OnCpu onCpu(
            Thread thread,
            long id,
            int processor,
            Activity activity,
            boolean isLong,
            List<StackTraceElement> stack,
            long cpuNanos,
            boolean paused) {
        StackTraceElement site = Frames.site(stack);
        Work work = Work.OTHER;
        for (StackTraceElement frame : stack) {
            if (Frames.isProgram(frame)) break;
            if (JdkFrames.isIo(frame)) work = Work.IO;
            if (frame.getClassName().startsWith("java.util.regex.")) work = Work.REGEX;
        }
        if (work == Work.OTHER && !paused && taken > 0 && site != null && code.isBusyWait(site, thread))
            work = Work.BUSY_WAIT;
        return new OnCpu(id, processor, activity, isLong, site, cpuNanos, paused, work, Place.isRequest(stack));
    }
}
