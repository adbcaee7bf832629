package dev.treadle.junit;

import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.kit.Callers;
import dev.treadle.internal.kit.DelayedTask;
import dev.treadle.internal.kit.JdkPools;
import dev.treadle.internal.kit.JdkWaits;
import dev.treadle.internal.kit.StandIns;
import dev.treadle.internal.kit.ThreadHooks;
import dev.treadle.internal.kit.UnclaimedPools;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Brings the platform threads and pools of a test into its bubble. A thread belongs to the bubble that starts it. A
 * pool's threads belong to the bubble that has created the pool, so a pool that tests share keeps real ones.
 *
 * <p>Nothing tells a test's pool from one that a library creates on first use and keeps. So idle workers and daemons are
 * no leak. When the bubble ends, idle workers end too if they can, so that the pool's next user gets its own kind of
 * threads. The others go on outside.
 */
final class BubbleThreads implements ThreadHooks {
    private final BubbleCarrier carrier;
    private final ThreadFactory goroutines;
    private final CommonPool common;
    private final Set<Executor> pools = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The thread that a pool is about to start. No switch point comes before that start. */
    private @Nullable Thread nextWorker;

    private boolean nextWorkerIsOurs;
    private boolean ending;

    BubbleThreads(BubbleCarrier carrier) {
        this.carrier = carrier;
        this.goroutines = carrier.scheduler()::newThread;
        this.common = new CommonPool(goroutines);
    }

    /** Tells whether a goroutine may remain when the test is over. */
    static boolean mayRemain(Member member) {
        Thread original = StandIns.original(member.thread());
        return !original.isVirtual() && (original.isDaemon() || isIdleWorker(member));
    }

    private static boolean isIdleWorker(Member member) {
        return JdkWaits.isIdleWorker(Stacks.of(member.thread()));
    }

    /** Tells whether the next test could meet a pool of this one's. */
    boolean hasPools() {
        return !pools.isEmpty();
    }

    /** On the carrier, when the test is over: interrupts all goroutines but the daemons that are at work. */
    void interruptRemaining() {
        ending = true;
        for (Member member : carrier.schedule.members.live()) {
            if (!mayRemain(member) || isIdleWorker(member)) member.thread().interrupt();
        }
    }

    /** On the carrier, after the last step: whatever may remain goes on in real time, with its delays as they stand. */
    void release() {
        long nanosAhead = carrier.nanosAhead();
        long millisBehind = System.currentTimeMillis() - carrier.instant().toEpochMilli();
        for (Executor pool : pools) {
            JdkPools.postponeTasks(pool, -nanosAhead);
            if (JdkPools.isOpenAndEmpty(pool)) UnclaimedPools.add(pool);
        }
        for (Member member : carrier.schedule.members.live()) {
            if (!mayRemain(member)) continue;
            JdkPools.postponeTimerTasks(StandIns.original(member.thread()), millisBehind);
            StandIns.release(member.thread(), nanosAhead);
        }
        common.release(nanosAhead);
    }

    /** The test's goroutine takes the place of the thread that runs tests, which is no daemon. */
    @Override
    public boolean startsAsDaemon() {
        Thread parent = StandIns.original(Thread.currentThread());
        return parent.isVirtual() ? !isForTest() : parent.isDaemon();
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean adopt(Thread thread) {
        boolean ours = thread == nextWorker ? nextWorkerIsOurs : isForTest();
        nextWorker = null;
        if (ours) StandIns.start(thread, goroutines);
        return ours;
    }

    @Override
    public void poolCreated(Executor pool) {
        if (isForTest()) pools.add(pool);
    }

    @Override
    public void workerStarting(Thread worker, Executor pool) {
        nextWorkerIsOurs = owns(pool);
        nextWorker = worker;
    }

    @Override
    public void working(Executor pool) {
        pools.add(pool);
        carrier.schedule.outside.forgetSubmission(pool);
    }

    @Override
    public boolean retiresWorkersOf(Executor pool) {
        return ending && pools.contains(pool);
    }

    @Override
    public boolean runsInside(Executor pool) {
        return owns(pool) || JdkPools.makesVirtualThreads(pool);
    }

    @Override
    public void submitting(Executor pool) {
        if (carrier.running() != null && !owns(pool)) carrier.schedule.outside.noteSubmission(pool);
    }

    @Override
    public boolean submit(ForkJoinPool pool, ForkJoinTask<?> task) {
        boolean taken = task != null && pool.equals(ForkJoinPool.commonPool()) && isForTest();
        if (taken) common.submit(task);
        return taken;
    }

    @Override
    public boolean schedule(ForkJoinPool pool, ForkJoinTask<?> task) {
        if (carrier.running() == null || owns(pool)) return false;
        var delayed = new DelayedTask(task);
        if (pool.equals(ForkJoinPool.commonPool()) && isForTest()) {
            common.schedule(delayed);
            return true;
        }
        delayed.postpone(-carrier.nanosAhead());
        submitting(pool);
        return false;
    }

    @Override
    public void cancelling(ForkJoinTask<?> task) {
        common.cancel(new DelayedTask(task));
    }

    @Override
    public boolean awaitCommonTasks(long nanos) throws InterruptedException {
        return common.awaitIdle(nanos);
    }

    private boolean owns(Executor pool) {
        return pools.contains(pool) || (UnclaimedPools.claim(pool) && pools.add(pool));
    }

    private boolean isForTest() {
        Member running = carrier.running();
        return running != null && !running.wantsRealThreads && Callers.isTest();
    }
}
