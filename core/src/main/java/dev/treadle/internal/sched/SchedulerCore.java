package dev.treadle.internal.sched;
import dev.treadle.internal.poll.SocketWaits;
import dev.treadle.internal.config.SchedulerOptions;
import dev.treadle.internal.spawn.UncaughtHandler;
import dev.treadle.internal.spawn.DeferredGoroutine;
import dev.treadle.internal.sysmon.MaxProcs;
import dev.treadle.internal.sysmon.LateLinker;
import dev.treadle.internal.sysmon.LockHolders;
import dev.treadle.internal.sysmon.BlockedMachines;
import dev.treadle.internal.sysmon.PreemptedMachines;
import dev.treadle.internal.sysmon.Sysmon;

import dev.treadle.internal.jdk.ManualStart;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.Timer;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One scheduler: its parts, and the ways in which goroutines, timers and Ps reach them. */
public final class SchedulerCore {
    private static final AtomicInteger CREATED = new AtomicInteger();

    /** Tells it from the others in a trace, since names may repeat. */
    final int number = CREATED.getAndIncrement();

    final SchedulerOptions options;
    final GlobalQueue global = new GlobalQueue();
    final PendingWakeups strays = new PendingWakeups();
    final Registry registry = new Registry();
    final IdleSet idle = new IdleSet(new Surroundings());
    final MachinePool machines = new MachinePool(this);
    final IdleWatcher watcher = new IdleWatcher(this);
    final SocketWaits sockets = new SocketWaits(this);
    final LockHolders lockHolders = new LockHolders(this);
    final BlockedMachines blocked = new BlockedMachines(this);
    final LateLinker setup = new LateLinker(this);
    final ProcessorSet processors = new ProcessorSet(this);
    final LongWork longWork;
    final PreemptedMachines preempted;
    final Lifecycle lifecycle;
    final MaxProcs maxProcs;
    final Sysmon sysmon;

    final AtomicLong preemptions = new AtomicLong();
    final AtomicLong handOffs = new AtomicLong();
    final AtomicLong detaches = new AtomicLong();

    private final UncaughtHandler uncaught;
    private final Executor adopter = new Adopter();

    SchedulerCore(SchedulerOptions options, boolean closable) {
        this.options = options;
        this.longWork = new LongWork(this);
        this.preempted = new PreemptedMachines(this);
        this.lifecycle = new Lifecycle(this, closable);
        this.uncaught = new UncaughtHandler(options);
        this.maxProcs = new MaxProcs(this);
        this.sysmon = new Sysmon(this);
    }

    public String name() {
        return options.name();
    }

    public Lifecycle lifecycle() {
        return lifecycle;
    }

    public int maxProcs() {
        return processors.members().all().length;
    }

    /** P5 and P7. Returns the previous value. */
    public int setMaxProcs(int count) {
        Preemption.checkpoint();
        return count < 1 ? maxProcs() : maxProcs.set(count);
    }

    /** Goes back to following the machine (P5). */
    public void setDefaultMaxProcs() {
        Preemption.checkpoint();
        maxProcs.follow();
    }

    /** Returns an executor for a virtual thread's constructor, which makes that thread a goroutine as it starts. */
    public Executor adopter() {
        return adopter;
    }

    /** Creates a thread that becomes a goroutine when it is started. */
    public Thread newThread(Runnable body) {
        return new Routine(this, null, decorate(body)).thread();
    }

    Runnable decorate(Runnable body) {
        if (options.decorator() == null) return body;
        Runnable decorated = options.decorator().apply(body);
        if (decorated == null) throw new NullPointerException("The task decorator returned null");
        return decorated;
    }

    /** Returns the caller's M, if it is one of ours. */
    @Nullable
    Machine ownMachine() {
        Machine machine = Machine.current();
        return machine != null && machine.scheduler.equals(this) ? machine : null;
    }

    /** Makes a goroutine of a starting thread that has no G of its own. In all else it stays the JDK's. */
    void adopt(Runnable step) {
        Thread thread = VirtualThreads.threadOf(step);
        var routine = new Routine(this, thread);
        VirtualThreads.setExecutor(thread, routine);
        if (uncaught.isConfigured()) VirtualThreads.setDefaultHandler(thread, uncaught);
        // A scheduler that can close must find each goroutine, to interrupt it.
        routine.collectable = registry.letsThreadsGo && !lifecycle.isClosable();
        countAndQueue(routine, step);
    }

    /** Starts a {@link DeferredGoroutine} G, as {@link #admit} would for its creator. Returns false if this scheduler has ended. */
    boolean admitDeferred(Routine routine, Runnable step, long creatorId) {
        VirtualThreads.setDefaultHandler(routine.thread(), uncaught);
        routine.begin(step, MachineCounters.sharedId(), creatorId);
        if (!lifecycle.admitDeferred()) return false;
        ManualStart.markStarted(routine.thread());
        queueNew(routine);
        return true;
    }

    /** Counts and queues a starting G. Whatever this throws, {@link Thread#start} passes on. */
    void admit(Routine routine, Runnable step) {
        VirtualThreads.setDefaultHandler(routine.thread(), uncaught);
        countAndQueue(routine, step);
    }

    private void countAndQueue(Routine routine, Runnable step) {
        Machine machine = ownMachine();
        Routine creator = machine == null ? null : machine.routine;
        if (machine != null && creator != null) {
            routine.begin(step, machine.tally.nextId(), creator.id());
            machine.tally.countStart();
        } else {
            lifecycle.admitFromOutside();
            Routine foreigner = Routine.current();
            routine.begin(step, MachineCounters.sharedId(), foreigner == null ? 0 : foreigner.id());
        }
        queueNew(routine);
    }

    private void queueNew(Routine routine) {
        Observer observer = Observers.current;
        if (observer != null) observer.created(routine);
        ready(routine, false);
    }

    /** Queues a G that the caller owns: on the caller's P if it has one (Q2), or else globally. */
    void ready(Routine routine, boolean woken) {
        Machine machine = ownMachine();
        if (machine != null && machine.turn.offer(routine, woken)) return;
        if (!StackGuard.suffices()) {
            strays.add(routine);
            return;
        }
        global.push(routine);
        idle.wakeOne();
        // What a job wakes can wait for sysmon's round, or a producer would be preempted for each item.
        if (longWork.holdsEveryProcessor() && (machine == null || machine.routine == null)) sysmon.preemptor.makeRoom();
    }

    /** Arms a timer on the caller's P, or on the first if it has none (T1). */
    public void addTimer(Timer timer) {
        Machine machine = ownMachine();
        Processor own = machine == null ? null : machine.processor;
        if (own == null || !own.timers.add(timer)) processors.first().timers.add(timer);
        if (machine != null && machine.equals(Thread.currentThread())) {
            machine.owesWake = true; // It is between goroutines, and may well become the watcher itself.
        } else if (idle.count() > 0) {
            watcher.cover(timer.deadline());
        }
    }

    /** Y3. The caller owns a P that it cannot use. */
    void handOff(Processor processor) {
        processor.machine = null;
        if (!processor.queue.isEmpty() || hasSharedWork()) {
            if (machines.start(processor, false)) return;
            processors.spill(processor); // An idle P's queue is empty (W5).
        }
        idle.release(processor);
        wakeIfNeeded();
    }

    /** W3 and N3, for a thread that has idled a P or left work behind, and will not look for work itself. */
    void wakeIfNeeded() {
        if (idle.count() == 0) return;
        if (hasWork()) idle.wakeOne();
        else if (watcher.isNeeded()) watcher.cover(processors.earliestTimer());
    }

    boolean hasSharedWork() {
        return !global.isEmpty() || longWork.queued() > 0;
    }

    boolean hasWork() {
        return hasSharedWork() || processors.hasQueuedWork();
    }

    /** Tells whether a goroutine or a due timer waits for this P. */
    boolean hasWorkFor(Processor processor) {
        return hasSharedWork() || !processor.queue.isEmpty() || processor.timers.earliest() <= Clock.now();
    }

    /** Visits the live goroutines without stopping them. One that moves meanwhile may come twice; a new one, never. */
    public void forEachRoutine(Consumer<Routine> action) {
        for (Routine routine : longWork.listHeld()) action.accept(routine);
        for (Routine routine : global.list()) action.accept(routine);
        for (Processor processor : processors.members().all()) processor.queue.forEach(action);
        forEachThatHasRun(action);
    }

    /** An M lists its G in the registry before it lets go of it, so this order misses none. */
    void forEachThatHasRun(Consumer<Routine> action) {
        for (Machine machine : machines.list()) {
            Routine routine = machine.routine;
            if (routine != null) action.accept(routine);
        }
        registry.forEach(action);
    }

    private final class Adopter implements Executor {
        @Override
        public void execute(Runnable step) {
            adopt(step);
        }
    }

    private final class Surroundings implements IdleSet.Surroundings {
        @Override
        public boolean hasWork() {
            return SchedulerCore.this.hasWork();
        }

        @Override
        public boolean startSpinner(Processor processor) {
            return machines.start(processor, true);
        }

        @Override
        public void leftIdleness() {
            sysmon.wake();
        }
    }
}
