package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.metrics.LatencySampler;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gathers {@link Evidence} on a thread of its own. Reading a sick JVM can take any time, and the doctor must answer all the
 * same, so each sample is published as soon as it is taken.
 */
final class Examination implements Runnable {
    private static final int SAMPLES = 24;

    private final Thread caller = Thread.currentThread();
    private final long watchNanos;
    private volatile @Nullable Evidence evidence;
    private volatile @Nullable StackTraceElement firstSeen;
    private volatile @Nullable Throwable failure;
    private volatile @Nullable Thread worker;
    private volatile boolean stopped;
    private volatile boolean done;

    private Examination(long watchNanos) {
        this.watchNanos = watchNanos;
    }

    static Examination start(long watchNanos) {
        var examination = new Examination(watchNanos);
        try {
            examination.worker = ServiceThread.start("treadle-doctor", examination);
        } catch (OutOfMemoryError noThread) {
            examination.run();
        }
        return examination;
    }

    boolean isDone() {
        return done;
    }

    /** Ends it, and returns what it has, which is null before the first sample. */
    @Nullable
    Evidence stop() {
        stopped = true;
        LockSupport.unpark(worker);
        return evidence;
    }

    /** Returns what ended it early, if anything did. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Returns where a goroutine was running when the doctor began. */
    @Nullable
    StackTraceElement firstSeen() {
        return firstSeen;
    }

    @Override
    public void run() {
        try {
            glance();
            var events = new EventCounter(caller);
            LatencySampler.start();
            try {
                Observers.add(events);
                sample(events);
            } finally {
                Observers.remove(events);
                LatencySampler.stop();
            }
        } catch (RuntimeException | Error e) {
            failure = e; // It must not reach the program's handler of uncaught exceptions.
        } finally {
            done = true;
        }
    }

    /** Loads next to nothing, so that there is a site to name even if no whole sample can be had in time. */
    private void glance() {
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            for (MachineView machine : Inspector.machines(scheduler)) {
                Routine routine = machine.activity() == Activity.RUNNING ? machine.routine() : null;
                if (routine != null && !routine.thread().equals(caller) && firstSeen == null)
                    firstSeen = Frames.site(Frames.visible(Stacks.of(routine.thread())));
            }
        }
    }

    private void sample(EventCounter events) {
        long start = Clock.now();
        MetricsCollector before = MetricsCollector.read();
        var sampler = new Sampler(caller, events);
        List<Sample> samples = new ArrayList<>();
        while (!stopped) {
            long began = Clock.now();
            samples.add(sampler.take());
            long now = Clock.now();
            evidence = new Evidence(
                    List.copyOf(samples),
                    events,
                    before,
                    MetricsCollector.read(),
                    now - start,
                    sampler.machineCpuNanos());
            boolean enough = samples.size() >= Evidence.FEWEST_SAMPLES;
            if (enough && now - start >= watchNanos) return;
            // Once it has enough, it takes at most half of a CPU.
            long rest = Math.max(watchNanos / SAMPLES - (now - began), enough ? now - began : 0);
            for (long end = now + Math.min(rest, start + watchNanos - now); !stopped && Clock.now() < end; )
                LockSupport.parkNanos(end - Clock.now());
        }
    }
}
