package dev.treadle.internal.sched;

import dev.treadle.internal.sched.QueueListener.Place;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@link Observer}s that are on. While there is none, each event costs one test for an empty array. */
public final class Observers {
    static final QueueListener<Routine> OF_QUEUES = new Queues();

    /** The thread to unpark when a scheduler starts an M beyond its number of Ps. */
    public static volatile @Nullable Thread awaitsExtraMachine;

    /** Replaced whole, under the class's monitor, which the scheduler never takes. */
    @SuppressWarnings("VolatileArrayField")
    private static volatile Observer[] active = {};

    private Observers() {}

    public static synchronized void add(Observer observer) {
        Observer[] more = Arrays.copyOf(active, active.length + 1);
        more[more.length - 1] = observer;
        active = more;
    }

    public static synchronized void remove(Observer observer) {
        var rest = new ArrayList<>(List.of(active));
        rest.remove(observer);
        active = rest.toArray(new Observer[0]);
    }

    public static boolean isAnyOn() {
        return active.length > 0;
    }

    public static boolean anyTimesCalls() {
        for (Observer each : active) {
            if (each.timesCalls()) return true;
        }
        return false;
    }

    static void created(Routine routine) {
        for (Observer each : active) each.created(routine);
    }

    static void woken(Routine routine, boolean queues) {
        for (Observer each : active) each.woken(routine, queues);
    }

    static void lockedThread(Routine routine) {
        for (Observer each : active) each.lockedThread(routine);
    }

    static void groupChanged(Routine routine) {
        for (Observer each : active) each.groupChanged(routine);
    }

    static void running(Machine machine, Routine routine) {
        for (Observer each : active) each.running(machine, routine);
    }

    static void stopped(Machine machine, Routine routine, int state) {
        for (Observer each : active) each.stopped(machine, routine, state);
    }

    static void absent(Machine machine, Routine routine, @Nullable Processor taken, Observer.Absence absence) {
        for (Observer each : active) each.absent(machine, routine, taken, absence);
    }

    static void granted(Machine machine, Routine routine, Processor processor) {
        for (Observer each : active) each.granted(machine, routine, processor);
    }

    static void processorStarted(Processor processor) {
        for (Observer each : active) each.processorStarted(processor);
    }

    static void processorIdled(Processor processor) {
        for (Observer each : active) each.processorIdled(processor);
    }

    static void processorPassed(Processor processor, Cause cause) {
        for (Observer each : active) each.processorPassed(processor, cause);
    }

    static void machineStarted(Machine machine) {
        for (Observer each : active) each.machineStarted(machine);
    }

    static void machineEnded(Machine machine) {
        for (Observer each : active) each.machineEnded(machine);
    }

    static void resized(SchedulerCore scheduler, int processors) {
        for (Observer each : active) each.resized(scheduler, processors);
    }

    static void shortWorkStopped(SchedulerCore scheduler, boolean stopped) {
        for (Observer each : active) each.shortWorkStopped(scheduler, stopped);
    }

    private static final class Queues implements QueueListener<Routine> {
        @Override
        public void queued(Routine routine, Place place, int processor) {
            for (Observer each : active) each.queued(routine, place, processor);
        }

        @Override
        public void queuedGlobally(Routine routine, Place place, Cause cause) {
            for (Observer each : active) each.queuedGlobally(routine, place, cause);
        }

        @Override
        public void stolen(Routine routine, int thief, int victim, boolean runsNext) {
            for (Observer each : active) each.stolen(routine, thief, victim, runsNext);
        }
    }
}
