package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.shared;

import dev.treadle.internal.config.SchedulerOptions;
import dev.treadle.internal.config.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A real scheduler with no sysmon, which would make up for a lost wake-up and so hide it. The test plays the threads. */
final class BareScheduler {
    private static final Settings SETTINGS = Settings.read();

    /** It never starts, so each step of its Gs counts as one that ends in a wait. */
    private static final Thread GOROUTINE = Thread.ofVirtual().unstarted(() -> {});

    final SchedulerCore core;

    private BareScheduler(int processors, int maxThreads, boolean closable) {
        var options = new SchedulerOptions(
                SETTINGS, "bare", OptionalInt.of(processors), maxThreads, OptionalInt.empty(), true, null, null);
        core = new SchedulerCore(options, closable, (_, _) -> {}, _ -> new NoMonitor());
        core.processors.resize(processors);
        shared(core);
    }

    /** Returns one that can start no M. {@link #hasTriedToWake} tells whether it wanted to. */
    static BareScheduler withoutThreads(int processors) {
        return new BareScheduler(processors, 1, false);
    }

    /** Returns one that can close, and whose pool has room for an M for each P. */
    static BareScheduler withThreads(int processors) {
        return new BareScheduler(processors, processors + 1, true);
    }

    boolean hasTriedToWake() {
        return core.machines.isShort();
    }

    /** Returns an M that has taken an idle P, and is not started. */
    Actor machine() {
        var machine = new Actor(core);
        if (!machine.acquireIdle()) throw new IllegalStateException("no P is idle");
        return shared(machine);
    }

    /** Returns a G that the caller owns. */
    Routine routine(Runnable step) {
        return routine(GOROUTINE, step);
    }

    Routine routine(Thread thread, Runnable step) {
        var routine = new Routine(core, thread);
        routine.begin(step, 1, 0);
        return shared(routine);
    }

    /** Lists what is in the run queues, once nothing moves. */
    List<Routine> queued() {
        var all = new ArrayList<>(core.global.list());
        for (Processor processor : core.processors.all()) processor.queue().forEach(all::add);
        return all;
    }

    /** An M that does what the test says, in place of its loop. */
    static final class Actor extends Machine {
        private Runnable part = () -> {};

        private Actor(SchedulerCore scheduler) {
            super(scheduler, 0);
        }

        Thread playing(Runnable given) {
            part = given;
            return this;
        }

        Processor own() {
            Processor own = processor;
            if (own == null) throw new IllegalStateException("it has no P");
            return own;
        }

        @Override
        public void run() {
            part.run();
        }
    }

    private static final class NoMonitor implements SystemMonitor, SystemMonitor.MachineWatch {
        @Override
        public MachineWatch watch(Machine machine) {
            return this;
        }

        @Override
        public Thread thread() {
            throw new UnsupportedOperationException();
        }

        @Override
        public void wake() {}

        @Override
        public void wakeNow() {}

        @Override
        public void makeRoom() {}

        @Override
        public @Nullable Processor borrow() {
            return null;
        }

        @Override
        public void noteDetached(Machine machine) {}

        @Override
        public void noteWait(Routine routine, int state) {}

        @Override
        public void prepareCpuClocks() {}

        @Override
        public LongSupplier cpuClock() {
            return () -> 0;
        }

        @Override
        public boolean awaitsSuspension() {
            return false;
        }

        @Override
        public void attachToCurrentThread() {}

        @Override
        public void waitsBesideJobs() {}

        @Override
        public void requestStop(Thread goroutine) {}

        @Override
        public void release() {}

        @Override
        public boolean isSuspended() {
            return false;
        }
    }
}
