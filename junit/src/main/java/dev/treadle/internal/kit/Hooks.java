package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.VirtualThreads;
import java.time.Instant;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What rewritten code calls, by name, through {@link HookClass}. On a test's carrier each method turns to
 * {@link TestHooks}. On any other thread it leaves the code's behaviour as it was.
 */
final class Hooks {
    /** What {@link #quiesce} returns for a wait that the pool must do itself. */
    static final int NOT_TAKEN = -2;

    /** What the JDK splits a parallel stream into on two cores. */
    private static final int STREAM_PARTS = 4;

    private Hooks() {}

    // These four replace the JDK's methods of the same names, in the project's classes and in libraries.

    static long nanoTime() {
        if (!(carrier() instanceof TestHooks test)) return System.nanoTime();
        test.beforeClockRead();
        return test.nanoTime();
    }

    static long currentTimeMillis() {
        if (!(carrier() instanceof TestHooks test)) return System.currentTimeMillis();
        test.beforeClockRead();
        return test.instant().toEpochMilli();
    }

    static Thread currentThread() {
        return StandIns.original(Thread.currentThread());
    }

    static void onSpinWait() {
        if (carrier() instanceof TestHooks test) test.inSpinWait();
        else Thread.onSpinWait();
    }

    // These take a real value, and return the one to use.

    static long nanos(long real) {
        return carrier() instanceof TestHooks test ? test.nanoTime() : real;
    }

    /** For a timed wait, whose deadline only the waiting thread knows. */
    static long waitNanos(long real) {
        return carrier() instanceof TestHooks test ? test.nanoTime() : real + StandIns.nanosAheadOfCaller();
    }

    static long millis(long real) {
        return carrier() instanceof TestHooks test ? test.instant().toEpochMilli() : real;
    }

    static Instant instant(Instant real) {
        return carrier() instanceof TestHooks test ? test.instant() : real;
    }

    /** A task's time must be by the clock of the thread that waits for it. */
    static long poolNanos(long real, Executor pool) {
        return carrier() instanceof TestHooks test && test.threads().runsInside(pool) ? test.nanoTime() : real;
    }

    static long timerMillis(long real, Thread timer) {
        return carrier() instanceof TestHooks test && test.includes(timer) ? millis(real) : real;
    }

    static long random(long real) {
        return carrier() instanceof TestHooks test ? test.random() : real;
    }

    static long randomSeed(long real) {
        return carrier() instanceof TestHooks test && Callers.isTest()
                ? test.generator().nextLong()
                : real;
    }

    static double randomFraction(double real) {
        return carrier() instanceof TestHooks test ? test.generator().nextDouble() : real;
    }

    static int randomBits(int real) {
        return carrier() instanceof TestHooks test ? test.generator().nextInt() : real;
    }

    static int streamParts(int real) {
        return carrier() instanceof TestHooks ? STREAM_PARTS : real;
    }

    static int probe(int real) {
        return carrier() instanceof TestHooks test ? test.probe() : real;
    }

    static long pinned(long nanos) {
        if (!(carrier() instanceof TestHooks test)) return nanos;
        test.passWhilePinned(nanos);
        return 0;
    }

    static boolean daemon(boolean inherited) {
        return carrier() instanceof TestHooks test ? test.threads().startsAsDaemon() : inherited;
    }

    static @Nullable Thread standIn(@Nullable Thread thread) {
        return thread == null ? null : StandIns.actual(thread);
    }

    static Thread original(Thread thread) {
        return StandIns.original(thread);
    }

    // Events.

    static void watchedByCollector(Object referent) {
        if (carrier() instanceof TestHooks test) test.keepReachable(referent);
    }

    static void operation() {
        if (carrier() instanceof TestHooks test) test.beforeOperation();
    }

    static void access(int site) {
        if (carrier() instanceof TestHooks test) test.beforeAccess(site);
    }

    static void initializer(int change) {
        if (carrier() instanceof TestHooks test) test.inInitializer(change);
    }

    static void loop() {
        if (carrier() instanceof TestHooks test) test.inLoop();
    }

    static void jdkLock() {
        if (carrier() instanceof TestHooks test) test.beforeJdkLock();
    }

    static void jdkTry() {
        if (carrier() instanceof TestHooks test) test.beforeJdkTry();
    }

    static void jdkUnlock() {
        if (carrier() instanceof TestHooks test) test.beforeJdkUnlock();
    }

    @SuppressWarnings("ReferenceEquality")
    static void started(Thread thread) {
        // A stand-in has reported its own start.
        if (carrier() instanceof TestHooks test && StandIns.actual(thread) == thread) test.started(thread);
    }

    static void signalled(@Nullable Thread thread) {
        if (thread != null && carrier() instanceof TestHooks test) test.signalled(thread);
    }

    static void unparked(@Nullable Thread thread) {
        if (thread != null && carrier() instanceof TestHooks test) test.unparked(thread);
    }

    static void unblocking(@Nullable Thread thread) {
        Unblocker.handling = thread;
    }

    // Threads and pools.

    /** Tells whether a platform thread that is starting has got a stand-in instead. */
    @SuppressWarnings("ReferenceEquality")
    static boolean adopt(Thread thread) {
        if (StandIns.actual(thread) != thread) throw new IllegalThreadStateException();
        return carrier() instanceof TestHooks test && test.threads().adopt(thread);
    }

    static void poolCreated(Executor pool) {
        if (carrier() instanceof TestHooks test) test.threads().poolCreated(pool);
        else UnclaimedPools.created(pool);
    }

    static void workerStarting(Thread worker, Executor pool) {
        if (carrier() instanceof TestHooks test) test.threads().workerStarting(worker, pool);
        else UnclaimedPools.claim(pool);
    }

    /** Takes the pool's maximum size. At 0 an idle worker ends, and none takes its place. */
    static int mostWorkers(int real, ThreadPoolExecutor pool) {
        boolean retires = carrier() instanceof TestHooks test && test.threads().retiresWorkersOf(pool);
        return retires && pool.getQueue().isEmpty() ? 0 : real;
    }

    static void submitting(Executor pool) {
        if (carrier() instanceof TestHooks test) test.threads().submitting(pool);
    }

    static void working(Executor pool) {
        if (carrier() instanceof TestHooks test) test.threads().working(pool);
    }

    /** Tells whether the test has taken over a task that was meant for the pool. */
    static boolean submit(ForkJoinPool pool, ForkJoinTask<?> task) {
        return carrier() instanceof TestHooks test && test.threads().submit(pool, task);
    }

    static boolean fork(ForkJoinTask<?> task) {
        return carrier() instanceof TestHooks
                && !ForkJoinTask.inForkJoinPool()
                && submit(ForkJoinPool.commonPool(), task);
    }

    static boolean schedule(ForkJoinPool pool, ForkJoinTask<?> task) {
        return carrier() instanceof TestHooks test && test.threads().schedule(pool, task);
    }

    static void cancelling(ForkJoinTask<?> task) {
        if (carrier() instanceof TestHooks test) test.threads().cancelling(task);
    }

    /** Returns 1 if the pool is quiet, 0 after a timeout, -1 after an interrupt, or {@link #NOT_TAKEN}. */
    static int quiesce(ForkJoinPool pool, long nanos) {
        if (!(carrier() instanceof TestHooks test && pool.equals(ForkJoinPool.commonPool()))) return NOT_TAKEN;
        try {
            return test.threads().awaitCommonTasks(nanos) ? 1 : 0;
        } catch (InterruptedException e) {
            return -1;
        }
    }

    /** Replaces {@code Unsafe.park}, which would block a stand-in's carrier. For a real thread it is the same. */
    @SuppressWarnings("unused")
    static void park(Object unsafe, boolean absolute, long time) {
        if (absolute) LockSupport.parkUntil(time);
        else if (time == 0) LockSupport.park();
        else LockSupport.parkNanos(time);
    }

    @SuppressWarnings("unused")
    static void unpark(Object unsafe, Object thread) {
        LockSupport.unpark((Thread) thread);
    }

    private static Thread carrier() {
        return VirtualThreads.currentCarrier();
    }
}
