package dev.treadle.junit;

import dev.treadle.Channel;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.VirtualThreads;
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
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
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

    /** Null until the JVM has been patched. */
    private static volatile @Nullable Settings settings;

    final Schedule schedule;

    private final Runnable body;

    /** Starts at the real time, so that a deadline that was set just before the bubble means about the same inside. */
    private final long origin = System.nanoTime();

    // Only this thread writes these.
    private volatile long elapsed;
    private boolean triesLocks;

    BubbleCarrier(Explorer options, long seed, UncaughtExceptionHandler handler, Runnable body) {
        super(Schedulers.unstarted(prepareJvm(), handler));
        this.schedule = new Schedule(this, options, seed);
        this.body = body;
        open();
    }

    /** Returns the bubble that the caller runs in, if it does. */
    static @Nullable BubbleCarrier ofCaller() {
        return settings != null && VirtualThreads.currentCarrier() instanceof BubbleCarrier carrier ? carrier : null;
    }

    private static synchronized Settings prepareJvm() {
        Settings prepared = settings;
        if (prepared != null) return prepared;
        var _ = TestPatches.requireAgent(); // Without the agent, this is the error to give.
        var _ = Schedulers.defaultScheduler(); // It readies the JVM, and must not start inside a bubble.
        var _ = Clock.now(); // Its origin must be the real clock's.
        new TestPatches()
                .redirectClocks(Clock.class)
                .reportUnpark(Parking.class, "resumed")
                .reportStart(DeferredGoroutine.class, "started")
                .announce(Preemption.class, "checkpoint")
                // These calls have no checkpoint, but a schedule can turn on them.
                .announce(Channel.class, "isClosed|size")
                .announce(hidden(Channel.class, "ContextNode"), "isCancelled")
                .announce(Mutex.class, "unlock")
                .announce(RWMutexCore.class, "unlockRead|unlockWrite")
                .announce(WeightedSemaphore.class, "release")
                .install();
        prepared = Settings.read();
        settings = prepared;
        return prepared;
    }

    @Override
    public void run() {
        try {
            body.run();
        } finally {
            close();
        }
    }

    long elapsed() {
        return elapsed;
    }

    /** Moves the clock to the next timer that is still armed, runs those that are due, and tells whether there was one. */
    boolean jump() {
        long before = elapsed;
        for (long deadline = earliestTimer(); deadline != Clock.NEVER; deadline = earliestTimer()) {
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
        else if (thread.getState() != State.NEW) beforeForkJoin();
    }

    @Override
    public void signalled(Thread thread) {
        if (!schedule.members.includes(thread)) beforeForkJoin();
    }

    @Override
    public void beforeForkJoin() {
        if (running() != null) schedule.outside.noteHandOver();
    }

    @Override
    public void submitting(Executor pool) {
        if (running() != null) schedule.outside.noteSubmission(pool);
    }

    @Override
    public void working(Executor pool) {
        if (running() != null) schedule.outside.noteOwnPool(pool);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
    private void pass(long nanos) {
        elapsed += Math.clamp(nanos, 0, Clock.NEVER - 1 - Clock.now());
    }

    /** Returns null between goroutines, where timers and the end of a thread run patched code too. */
    private @Nullable Member running() {
        return Thread.currentThread().isVirtual() ? schedule.running() : null;
    }

    /** A pinned goroutine's yield returns at once, and no choice is spent on it. */
    @SuppressWarnings("ThreadPriorityCheck")
    private void switchAt(Member.Pause pause) {
        Member running = running();
        if (running == null) return;
        running.site = CallSite.here();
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
                        && !type.getPackageName().equals(TestHooks.class.getPackageName())
                        && !type.getPackageName().startsWith("java.util.concurrent"))
                .findFirst()
                .filter(type -> type.getClassLoader() != null)
                .isPresent());
    }
}
