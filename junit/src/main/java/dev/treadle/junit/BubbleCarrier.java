package dev.treadle.junit;

import dev.treadle.Channel;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.kit.AccessSite;
import dev.treadle.internal.kit.ClassRewriter;
import dev.treadle.internal.kit.TestHooks;
import dev.treadle.internal.kit.TestPatches;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.Stepper;
import dev.treadle.internal.spawn.DeferredGoroutine;
import dev.treadle.internal.sync.RWMutexCore;
import dev.treadle.internal.timer.Clock;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WeightedSemaphore;
import java.lang.StackWalker.Option;
import java.lang.Thread.UncaughtExceptionHandler;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A bubble's one thread. It holds the clock, and turns what the patched code tells it into switch points: a goroutine
 * yields before each operation, and after each that starts or wakes another. {@link Schedule} decides who goes on.
 */
final class BubbleCarrier extends Stepper implements TestHooks {
    /** Where the clock of Go's {@code synctest} starts too. */
    private static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");

    private static final StackWalker CALLERS =
            StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE, Option.DROP_METHOD_INFO));

    /** A goroutine that loops this often without a switch may be waiting for another, and gives way. */
    private static final int LOOPS_IN_A_TURN = 10_000;

    /** One that reads the clock this often without blocking is waiting for it, and from then on each read moves it. */
    private static final int SPINS_BEFORE_TIME_PASSES = 5_000_000;

    private static final long NANOS_FOR_A_SPIN = 1_000_000;

    /** What patching the JVM has left. */
    record Jvm(Settings settings, ClassRewriter rewriter) {}

    /** Null until the JVM has been patched. */
    private static volatile @Nullable Jvm jvm;

    final Schedule schedule;

    private final BubbleThreads threads = new BubbleThreads(this);
    private final Runnable body;
    private final List<Object> keptReachable = new ArrayList<>();

    /**
     * Starts at about the real time, so that a deadline that was set just before the bubble means about the same inside.
     * It is a whole millisecond, so that code which rounds its times does so alike in every run.
     */
    private final long origin = Math.ceilDiv(System.nanoTime(), 1_000_000) * 1_000_000;

    // Only this thread writes these.
    private volatile long elapsed;
    private boolean triesLocks;

    BubbleCarrier(Explorer options, long seed, UncaughtExceptionHandler handler, Runnable body) {
        super(Schedulers.unstarted(prepareJvm(options), handler));
        this.schedule = new Schedule(this, options, seed);
        this.body = body;
        open();
    }

    /** Returns the bubble that the caller runs in, if it does. */
    static @Nullable BubbleCarrier ofCaller() {
        return jvm != null && VirtualThreads.currentCarrier() instanceof BubbleCarrier carrier ? carrier : null;
    }

    private static Settings prepareJvm(Explorer options) {
        Jvm prepared = prepareJvm();
        prepared.rewriter().include(options.packages);
        return prepared.settings();
    }

    static synchronized Jvm prepareJvm() {
        Jvm prepared = jvm;
        if (prepared != null) return prepared;
        var _ = TestPatches.requireAgent(); // Without the agent, this is the error to give.
        var _ = Schedulers.defaultScheduler(); // It readies the JVM, and must not start inside a bubble.
        var _ = Clock.now(); // Its origin must be the real clock's.
        ClassRewriter rewriter = new TestPatches()
                .redirectClocks(Clock.class)
                .reportUnpark(Parking.class, "resumed")
                .reportStart(DeferredGoroutine.class, "started")
                .keepReferents(hidden(Channel.class, "DroppedContext"))
                .announce(Preemption.class, "checkpoint")
                // These calls have no checkpoint, but a schedule can turn on them.
                .announce(Channel.class, "isClosed|size")
                .announce(hidden(Channel.class, "ContextNode"), "isCancelled")
                .announce(Mutex.class, "unlock")
                .announce(RWMutexCore.class, "unlockRead|unlockWrite")
                .announce(WeightedSemaphore.class, "release")
                .install();
        prepared = new Jvm(Settings.read(), rewriter);
        jvm = prepared;
        return prepared;
    }

    @Override
    public void run() {
        try {
            body.run();
        } finally {
            keptReachable.clear(); // A thread that goes on outside still refers to this one.
            close();
        }
    }

    long elapsed() {
        return elapsed;
    }

    /** Returns how far the bubble's {@code nanoTime} is ahead of the real one. */
    long nanosAhead() {
        return nanoTime() - System.nanoTime();
    }

    /**
     * Moves the clock to the next timer that is still armed, unless that is more than {@code mostNanos} away. Runs those
     * that are due, and tells whether there was one.
     */
    boolean jump(long mostNanos) {
        long before = elapsed;
        long last = Math.min(Clock.after(mostNanos), Clock.NEVER - 1);
        for (long deadline = earliestTimer(); deadline <= last; deadline = earliestTimer()) {
            pass(deadline - Clock.now());
            if (runTimers()) return true;
        }
        elapsed = before;
        return false;
    }

    @Override
    public long nanoTime() {
        return origin + elapsed;
    }

    @Override
    public Instant instant() {
        return EPOCH.plusNanos(elapsed);
    }

    @Override
    public long random() {
        Member running = running();
        return running == null ? 0 : running.random.nextLong();
    }

    @Override
    public RandomGenerator generator() {
        return schedule.generator;
    }

    @Override
    public void keepReachable(Object referent) {
        keptReachable.add(referent);
    }

    @Override
    public int probe() {
        Member running = running();
        return running == null ? 1 : running.number * 2;
    }

    /** Nobody else can run meanwhile, so timers that it passes fire late. */
    @Override
    public void passWhilePinned(long nanos) {
        pass(nanos);
    }

    @Override
    public void beforeOperation() {
        switchAt(Member.Pause.BEFORE_CALL);
    }

    @Override
    public void inLoop() {
        if (schedule.isAbandoned()) Preemption.check();
        Member running = runningBesideOthers();
        if (running != null && ++running.loops % LOOPS_IN_A_TURN == 0) giveWay(running);
    }

    @Override
    public void inSpinWait() {
        inLoop();
        if (earliestTimer() != Clock.NEVER) beforeClockRead();
    }

    @Override
    public void beforeClockRead() {
        Member running = running();
        if (running == null || ++running.spins < SPINS_BEFORE_TIME_PASSES) return;
        pass(NANOS_FOR_A_SPIN);
        giveWay(running);
    }

    @Override
    public void beforeAccess(int number) {
        if (!schedule.switchesAtAccesses()) return;
        Member running = runningBesideOthers();
        AccessSite site = AccessSite.of(number);
        if (running != null && schedule.points.switchesAt(site))
            pause(running, Member.Pause.BEFORE_ACCESS, CallSite.here(site.action()));
    }

    @Override
    public void inInitializer(int change) {
        Member running = running();
        if (running != null) running.initializers += change;
    }

    /** The JDK's own use of a lock is no switch point: much of it happens once in a JVM, and would shift a replay. */
    @Override
    public void beforeJdkLock() {
        if (running() != null && isCalledByUser()) switchAt(Member.Pause.BEFORE_CALL);
    }

    @Override
    public void beforeJdkTry() {
        if (running() == null || !isCalledByUser()) return;
        triesLocks = true;
        switchAt(Member.Pause.BEFORE_CALL);
    }

    /** Only an attempt can tell that a lock is held. Without one, a logger's lock is not kept from other tests. */
    @Override
    public void beforeJdkUnlock() {
        if (triesLocks) beforeJdkLock();
    }

    @Override
    public void started(Thread thread) {
        Routine routine = Routine.of(thread);
        if (routine != null && schedule.members.includes(thread))
            schedule.members.add(routine, running(), CallSite.here());
        unparked(thread);
    }

    @Override
    public void unparked(Thread thread) {
        if (schedule.members.includes(thread)) switchAt(Member.Pause.IN_CALL);
        else if (thread.getState() != State.NEW) handOver();
    }

    @Override
    public void signalled(Thread thread) {
        if (!schedule.members.includes(thread)) handOver();
    }

    @Override
    public boolean includes(Thread thread) {
        return schedule.members.includes(thread);
    }

    @Override
    public BubbleThreads threads() {
        return threads;
    }

    private void handOver() {
        if (running() != null) schedule.outside.noteHandOver();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
    private void pass(long nanos) {
        elapsed += Math.clamp(nanos, 0, Clock.NEVER - 1 - Clock.now());
    }

    /** Returns null between goroutines, where timers and the end of a thread run patched code too. */
    @Nullable
    Member running() {
        return Thread.currentThread().isVirtual() ? schedule.running() : null;
    }

    /** Returns null too if a switch could change nothing, or would shift a replay. */
    private @Nullable Member runningBesideOthers() {
        Member running = running();
        return running != null && running.initializers == 0 && schedule.members.count() > 1 ? running : null;
    }

    private void switchAt(Member.Pause pause) {
        Member running = running();
        if (running != null) pause(running, pause, CallSite.here());
    }

    private static void giveWay(Member running) {
        pause(running, Member.Pause.IN_LOOP, CallSite.here("goes on in a loop"));
    }

    /** A pinned goroutine's yield returns at once, and no choice is spent on it. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static void pause(Member running, Member.Pause pause, CallSite site) {
        running.site = site;
        running.pause = pause;
        running.switching = true;
        try {
            Thread.yield();
        } finally {
            running.switching = false;
        }
    }

    private static Class<?> hidden(Class<?> neighbour, String name) {
        return Objects.requireNonNull(Class.forName(neighbour.getModule(), neighbour.getPackageName() + "." + name));
    }

    private static boolean isCalledByUser() {
        return CALLERS.walk(frames -> frames.map(StackWalker.StackFrame::getDeclaringClass)
                .filter(type -> type != BubbleCarrier.class
                        && !type.getName().startsWith("java.lang.Treadle")
                        && !type.getPackageName().equals(TestHooks.class.getPackageName())
                        && !type.getPackageName().startsWith("java.util.concurrent"))
                .findFirst()
                .filter(type -> type.getClassLoader() != null)
                .isPresent());
    }
}
