package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.poll.Netpoller;
import dev.treadle.internal.sched.QueueListener.Place;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** The diagnostics' view of a running scheduler. It stops nothing, so what it returns may be out of date at once. */
public final class Inspector {
    /** What an M is doing. */
    public enum Activity {
        /** It has no goroutine. */
        BETWEEN,
        RUNNING,
        BLOCKED,
        /** Its goroutine computes without a P. */
        DETACHED,
        /** It is stopped until its goroutine gets a P again. */
        SUSPENDED
    }

    /** Why the policy keeps a runnable goroutine waiting. */
    public enum Delay {
        SUSPENDED("suspended"),
        LONG_WORK("long work"),
        HELD("held behind long work"),
        HELD_FOR_MEMORY("held for memory");

        private final String label;

        Delay(String label) {
            this.label = label;
        }

        /** Returns the words that every tool shows for it. */
        public String label() {
            return label;
        }
    }

    /**
     * An M.
     *
     * @param locked the goroutine that has locked itself to it
     * @param turn differs for each run of a goroutine
     * @param processor its P's id, or -1
     * @param since when it lost its P, by the {@link CoarseClock}
     */
    public record MachineView(
            Machine thread,
            int number,
            Activity activity,
            @Nullable Routine routine,
            @Nullable Routine locked,
            long turn,
            int processor,
            int since) {}

    /** A P, with the M that holds it. */
    public record ProcessorView(int id, @Nullable MachineView machine, int queued, int timers, int schedTick) {}

    private Inspector() {}

    public static List<MachineView> machines(SchedulerCore scheduler) {
        List<MachineView> views = new ArrayList<>();
        for (Machine machine : scheduler.machines.list()) views.add(view(machine));
        return views;
    }

    public static List<ProcessorView> processors(SchedulerCore scheduler) {
        List<ProcessorView> views = new ArrayList<>();
        for (Processor processor : scheduler.processors.all()) {
            Machine machine = processor.machine();
            int queued = processor.queue().size() + (processor.queue().peekNext() == null ? 0 : 1);
            views.add(new ProcessorView(
                    processor.id(),
                    machine == null ? null : view(machine),
                    queued,
                    processor.timers().size(),
                    processor.schedTick()));
        }
        return views;
    }

    /** Visits the goroutines in the run queues and those that the policy holds, each queue in its order. */
    public static void forEachQueued(SchedulerCore scheduler, QueueListener<Routine> visitor) {
        for (Processor processor : scheduler.processors.all()) {
            Routine next = processor.queue().peekNext();
            var queued = new ArrayList<Routine>();
            processor.queue().forEach(queued::add);
            for (Routine routine : queued) {
                visitor.queued(routine, routine.equals(next) ? Place.RUNNEXT : Place.RING, processor.id());
            }
        }
        for (Routine routine : scheduler.global.list()) visitor.queued(routine, Place.GLOBAL, 0);
        scheduler.longWork.forEachQueued(visitor);
    }

    /** Visits the goroutines that have unmounted at least once. */
    public static void forEachRegistered(SchedulerCore scheduler, Consumer<Routine> visitor) {
        scheduler.registry.forEach(visitor);
    }

    /** Visits each goroutine that waits in the netpoller to read, with its descriptor. */
    public static void forEachSocketReader(SchedulerCore scheduler, ObjIntConsumer<Thread> visitor) {
        Netpoller poller = scheduler.sockets.poller();
        if (poller != null) poller.forEachReader(visitor);
    }

    /** Returns the M that the goroutine is mounted on. */
    public static @Nullable MachineView machineOf(Routine routine) {
        return Stacks.carrierOf(routine.thread()) instanceof Machine machine ? view(machine) : null;
    }

    public static @Nullable Machine lockedTo(Routine routine) {
        return routine.lockedTo;
    }

    /** Returns when a waiting goroutine began to wait, by the {@link CoarseClock}. */
    public static int waitingSince(Routine routine) {
        // The JDK shows the wait a moment before the M, which still owns the G then, has noted its time.
        boolean justBegun = routine.requests() > 0 && Stacks.isWaiting(VirtualThreads.state(routine.thread()));
        return justBegun ? CoarseClock.advance() : routine.waitingSince;
    }

    /**
     * Returns why a runnable goroutine waits, or null if it is simply in a run queue.
     *
     * @param activity its M's, or {@link Activity#BETWEEN} if it has none
     */
    public static @Nullable Delay delayOf(Routine routine, Activity activity) {
        if (activity == Activity.SUSPENDED) return Delay.SUSPENDED;
        if (routine.job != null) return Delay.LONG_WORK;
        LongWork work = routine.scheduler.longWork;
        if (routine.held) return work.savesMemory() ? Delay.HELD_FOR_MEMORY : Delay.HELD;
        return work.stopsShortWork() ? Delay.HELD_FOR_MEMORY : null;
    }

    /** Tells whether a goroutine has computed for a while, and so waits behind short work. */
    public static boolean isLongWork(Routine routine) {
        return routine.job != null;
    }

    /** Returns the goroutines that wait for a P, suspended and held ones included. */
    public static long runnable(SchedulerCore scheduler) {
        long detached = machines(scheduler).stream()
                .filter(machine -> machine.activity() == Activity.DETACHED)
                .count();
        // A detached job waits for a P too, but it runs meanwhile.
        long count = scheduler.global.size() + Math.max(scheduler.longWork.queued() - detached, 0);
        for (ProcessorView processor : processors(scheduler)) count += processor.queued();
        return count;
    }

    /** Returns a number that changes when a goroutine runs, or -1 unless only an outsider could make one run. */
    public static long restingMark(SchedulerCore scheduler) {
        if (scheduler.idle.count() < scheduler.maxProcs() || scheduler.wakeups.hasWork()) return -1;
        if (scheduler.sockets.hasWaiters() || scheduler.lifecycle.isClosing()) return -1;
        for (Processor processor : scheduler.processors.all()) {
            if (processor.timers().earliest() != Clock.NEVER
                    && processor.timers().hasLive()) return -1;
        }
        long mark = 0;
        for (Machine machine : scheduler.machines.list()) {
            if (machine.routine != null) return -1;
            mark += Lease.turn(machine.lease.word());
        }
        return mark;
    }

    /** Takes a waiting goroutine off the registry, so that the scheduler does not keep it reachable. */
    public static boolean unlist(Routine routine) {
        if (!routine.tryOwn()) return false;
        routine.unregister();
        routine.disown();
        return true;
    }

    /** Clears the rings' spent slots, which would keep waiting goroutines reachable too. */
    public static void dropStaleSlots(SchedulerCore scheduler) {
        for (Processor processor : scheduler.processors.all()) {
            processor.dropStaleSlots();
        }
    }

    /** Undoes {@link #unlist}. One that has woken since is listed again by its M. */
    public static void relist(List<Routine> routines) {
        SchedulerCore scheduler = null;
        Registry.Cursor cursor = null;
        for (Routine routine : routines) {
            if (cursor == null || !routine.scheduler.equals(scheduler)) {
                if (scheduler != null && cursor != null) scheduler.registry.close(cursor);
                scheduler = routine.scheduler;
                cursor = new Registry.Cursor();
            }
            if (routine.tryOwn()) {
                routine.register(cursor);
                routine.disown();
            }
            if (routine.scheduler.lifecycle.isAborting()) routine.abort(); // shutdownNow() may have missed it.
        }
        if (scheduler != null && cursor != null) scheduler.registry.close(cursor);
    }

    public static Activity activityOf(Machine machine, long word) {
        if (!Lease.hasLostProcessor(word)) return Activity.RUNNING;
        if (Lease.phase(word) == Lease.BLOCKED) return Activity.BLOCKED;
        return machine.watch().isSuspended() ? Activity.SUSPENDED : Activity.DETACHED;
    }

    public static MachineView view(Machine machine) {
        long word = machine.lease.word();
        Routine routine = machine.routine;
        Processor processor = machine.processor;
        Activity activity = routine == null ? Activity.BETWEEN : activityOf(machine, word);
        Thread locked = machine.counters.lockedThread;
        int held = processor == null || Lease.hasLostProcessor(word) ? -1 : processor.id();
        return new MachineView(
                machine,
                machine.number(),
                activity,
                routine,
                locked == null ? null : Routine.of(locked),
                Lease.turn(word),
                held,
                machine.counters.lostProcessorAt);
    }
}
