package dev.treadle.internal.sched;

import dev.treadle.internal.config.SchedulerOptions;
import dev.treadle.internal.jdk.ManualStart;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.poll.SocketWaits;
import dev.treadle.internal.sched.QueueListener.Place;
import dev.treadle.internal.timer.Timer;
import java.lang.Thread.UncaughtExceptionHandler;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One scheduler. It puts the parts together, and is the way in for new goroutines and timers. */
public final class SchedulerCore {
    private static final AtomicInteger CREATED = new AtomicInteger();

    final GlobalQueue<Routine> global = new GlobalQueue<>(Observers.OF_QUEUES);
    final Registry<Routine> registry = new Registry<>();
    final SocketWaits sockets = new SocketWaits();
    final ProcessorSet processors = new ProcessorSet(this);
    final IdleSet<Processor> idle;
    final IdleWatcher watcher;
    final Lifecycle lifecycle;
    final MachinePool machines;
    final LongWork longWork;
    final GroupScheduler groups;
    final Retaker retaker;
    final Wakeups wakeups;
    final SystemMonitor monitor;

    private final int number = CREATED.getAndIncrement();
    private final SchedulerOptions options;
    private final UncaughtExceptionHandler uncaught;
    private final Executor adopter = new Adopter();

    /** Builds one with no P and no thread. */
    public SchedulerCore(
            SchedulerOptions options,
            boolean closable,
            UncaughtExceptionHandler uncaught,
            SystemMonitor.Factory monitors) {
        var host = new Host();
        this.options = options;
        this.uncaught = uncaught;
        this.idle = new IdleSet<>(host);
        this.watcher = new IdleWatcher(host, sockets);
        this.lifecycle = new Lifecycle(host, closable);
        this.machines = new MachinePool(this);
        this.longWork = new LongWork(this);
        this.groups = longWork.groups;
        this.retaker = new Retaker(longWork, global);
        this.wakeups = new Wakeups(this);
        this.monitor = monitors.create(new SystemMonitor.View(
                this, processors, machines, global, idle, watcher, sockets, wakeups, longWork, groups, retaker));
    }

    public String name() {
        return options.name();
    }

    /** Tells it from the others in a trace, since names may repeat. */
    public int number() {
        return number;
    }

    public SchedulerOptions options() {
        return options;
    }

    public Lifecycle lifecycle() {
        return lifecycle;
    }

    public SystemMonitor monitor() {
        return monitor;
    }

    public int maxProcs() {
        return processors.count();
    }

    /** Returns the caller's M, if it is one of this scheduler's. */
    @Nullable
    Machine ownMachine() {
        Machine machine = Machine.current();
        return machine != null && machine.scheduler.equals(this) ? machine : null;
    }

    public void addTimer(Timer timer) {
        wakeups.addTimer(timer);
    }

    // Starting goroutines.

    /** Returns an executor for a virtual thread's constructor, which makes that thread a goroutine as it starts. */
    public Executor adopter() {
        return adopter;
    }

    /** Creates a thread that becomes a goroutine when it is started. */
    public Thread newThread(Runnable body) {
        return new Routine(this, null, options.decorate(body)).thread();
    }

    /** Makes a goroutine of a starting thread that has no G of its own. In all else it stays the JDK's. */
    void adopt(Runnable step) {
        Thread thread = VirtualThreads.threadOf(step);
        var routine = new Routine(this, thread);
        VirtualThreads.setExecutor(thread, routine);
        if (options.configuresUncaught()) VirtualThreads.setDefaultHandler(thread, uncaught);
        // A scheduler that can close must find each goroutine, to interrupt it.
        routine.collectable = registry.letsThreadsGo && !lifecycle.isClosable();
        countAndQueue(routine, step);
    }

    /** Counts and queues a starting G. Whatever this throws, {@link Thread#start} passes on. */
    void admit(Routine routine, Runnable step) {
        VirtualThreads.setDefaultHandler(routine.thread(), uncaught);
        countAndQueue(routine, step);
    }

    /** Starts a G that was made beforehand, for a timer or a cancellation. Returns false if this scheduler has ended. */
    public boolean admitDeferred(Routine routine, Runnable step, long creatorId) {
        VirtualThreads.setDefaultHandler(routine.thread(), uncaught);
        routine.begin(step, MachineCounters.sharedId(), creatorId);
        if (!lifecycle.admitDeferred()) return false;
        ManualStart.markStarted(routine.thread());
        queueNew(routine);
        return true;
    }

    private void countAndQueue(Routine routine, Runnable step) {
        Membership.prepareChild(routine);
        Machine machine = ownMachine();
        Routine creator = machine == null ? null : machine.routine;
        if (machine != null && creator != null) {
            routine.begin(step, machine.counters.nextId(), creator.id());
            machine.counters.countStart();
        } else if (lifecycle.admitFromOutside()) {
            Routine foreigner = Routine.current();
            routine.begin(step, MachineCounters.sharedId(), foreigner == null ? 0 : foreigner.id());
        } else {
            throw new RejectedExecutionException(
                    "Scheduler " + name() + " is shut down: only its own goroutines may start more");
        }
        queueNew(routine);
    }

    private void queueNew(Routine routine) {
        if (routine.account != null) routine.account.start();
        Observers.created(routine);
        wakeups.ready(routine, false);
    }

    // Listing goroutines, and ending.

    /** Visits the live goroutines without stopping them. One that moves meanwhile may come twice; a new one, never. */
    public void forEachRoutine(Consumer<Routine> action) {
        for (Routine routine : global.list()) action.accept(routine);
        for (Processor processor : processors.all()) processor.queue().forEach(action);
        longWork.forEachQueued(new QueueListener<>() {
            @Override
            public void queued(Routine routine, Place place, int processor) {
                action.accept(routine);
            }
        });
        forEachThatHasRun(action);
    }

    /** An M lists its G in the registry before it lets go of it, so this order misses none. */
    private void forEachThatHasRun(Consumer<Routine> action) {
        for (Machine machine : machines.list()) {
            Routine routine = machine.routine;
            if (routine != null) action.accept(routine);
        }
        registry.forEach(action);
    }

    /** Refuses goroutines from outside, and ends once its own have finished. */
    public void shutdown() {
        lifecycle.beginClosing();
        monitor.wakeNow();
    }

    /** Also interrupts each goroutine once. Those that have not run yet are interrupted as they start. */
    public void shutdownNow() {
        shutdown();
        lifecycle.beginAborting(); // Pairs with the fence in Machine.beginTurn().
        forEachThatHasRun(Routine::abort);
    }

    /** On sysmon. Ends the Ms, and waits for them before it closes what they poll. */
    @SuppressWarnings("ThreadJoinLoop") // Nobody is told of an interrupt of sysmon.
    void stop() {
        List<Machine> remaining = machines.stop();
        lifecycle.markStopped();
        watcher.interrupt();
        for (Machine machine : remaining) LockSupport.unpark(machine);
        for (Machine machine : remaining) {
            while (machine.isAlive()) {
                try {
                    machine.join();
                } catch (InterruptedException e) {
                    // Nothing may cut this short.
                }
            }
        }
        groups.close();
        sockets.close();
        processors.dropTimers();
    }

    private final class Adopter implements Executor {
        @Override
        public void execute(Runnable step) {
            adopt(step);
        }
    }

    /** What the three protocols that know nothing of G, M or P need from the rest. */
    private final class Host implements IdleSet.Host<Processor>, IdleWatcher.Host, Lifecycle.Host {
        @Override
        public boolean hasWork() {
            return wakeups.hasWork();
        }

        @Override
        public boolean lacksWatcher() {
            return !watcher.isPresent() && watcher.isNeeded();
        }

        @Override
        public boolean startSpinner(Processor processor) {
            return machines.start(processor, true);
        }

        @Override
        public void leftIdleness() {
            monitor.wake();
        }

        @Override
        public long earliestTimer() {
            return processors.earliestTimer();
        }

        @Override
        public boolean isStopped() {
            return lifecycle.isStopped();
        }

        @Override
        public Lifecycle.Count countOnMachines() {
            long collected = registry.collected();
            MachinePool.Totals totals = machines.totals();
            return new Lifecycle.Count(totals.started(), totals.started() - totals.finished() - collected);
        }
    }
}
