package dev.treadle;

import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.context.CancellationWaiter;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.sched.ThreadLocking;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.sysmon.MaxProcs;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Go's {@code go} statement and {@code runtime} package. Each method acts on the calling goroutine's {@link Scheduler},
 * or on the JVM's default one if the caller is another kind of thread.
 */
public final class Go {
    private Go() {}

    /**
     * Starts a goroutine. What the task throws is reported as uncaught, and again by {@link Goroutine#join}. A context's
     * error is not reported, unless the goroutine set that deadline itself. Goroutines do not keep the JVM alive.
     */
    public static Goroutine go(Task<?> task) {
        return GoroutineHandle.start(Schedulers.current(), null, task);
    }

    /** Starts a goroutine whose thread has a name, which dumps and reports show. */
    public static Goroutine go(String name, Task<?> task) {
        return GoroutineHandle.start(Schedulers.current(), Objects.requireNonNull(name, "the name is null"), task);
    }

    /**
     * Runs a task as a goroutine, waits for it, and returns its result or throws what it threw. An interrupt of the caller
     * is passed on to the goroutine, and stays set. The task has the caller's {@link ScopedValue} bindings.
     */
    public static <R extends @Nullable Object, X extends Exception> R run(Computation<R, X> task) throws X {
        return new AwaitedGoroutine<>(task).runOn(Schedulers.current());
    }

    /** Runs a task with no result, as {@link #run(Computation)} does. */
    public static <X extends Exception> void run(Task<X> task) throws X {
        var _ = run(withoutResult(task));
    }

    /** Is {@link #run(Task)} for Kotlin. */
    public static void run(AnyTask task) throws Exception {
        run(typed(task));
    }

    /** Is {@link #run(Computation)} for Kotlin. */
    public static <R extends @Nullable Object> R call(Computation<R, ?> task) throws Exception {
        return run(task);
    }

    /**
     * Runs a call that blocks its OS thread, such as a file read or native code, and lets other goroutines have the P
     * meanwhile. Without this, the scheduler notices the call by itself, up to 10 ms later.
     */
    public static <R extends @Nullable Object, X extends Exception> R blocking(Computation<R, X> call) throws X {
        Objects.requireNonNull(call, "the task is null");
        JavaBase.open();
        Preemption.enterBlockingCall();
        try {
            return call.call();
        } finally {
            Preemption.leaveBlockingCall();
        }
    }

    /** Runs a call with no result, as {@link #blocking(Computation)} does. */
    public static <X extends Exception> void blocking(Task<X> call) throws X {
        var _ = blocking(withoutResult(call));
    }

    /** Is {@link #blocking(Task)} for Kotlin. */
    public static void blocking(AnyTask call) throws Exception {
        blocking(typed(call));
    }

    /** Is {@link #blocking(Computation)} for Kotlin. */
    public static <R extends @Nullable Object> R callBlocking(Computation<R, ?> call) throws Exception {
        return blocking(call);
    }

    /** Lets other goroutines run, and goes to the back of the global queue. */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void gosched() {
        Thread.yield();
    }

    /**
     * Waits for at least {@code duration}. If that is not positive, it returns at once.
     *
     * @throws CancelledException if the caller is interrupted first
     */
    public static void sleep(Duration duration) {
        long nanos = Clock.nanos(duration);
        if (nanos == 0) return;
        JavaBase.open();
        long deadline = Clock.after(nanos);
        for (long left = nanos; left > 0; left = deadline - Clock.now()) {
            if (!Parking.parkFor(duration, WaitReason.SLEEP, left)) throw WaitErrors.interrupted("sleep");
        }
    }

    /** Sleeps as {@link #sleep(Duration)} does, and throws the context's error if that is cancelled first. */
    public static void sleep(Context context, Duration duration) {
        ContextNode node = ContextNode.of(context);
        long nanos = Clock.nanos(duration);
        if (nanos == 0) return;
        JavaBase.open();
        Preemption.checkpoint();
        long deadline = Clock.after(nanos);
        try (CancellationWaiter cancellation = CancellationWaiter.register(node)) {
            while (!CancellationWaiter.isCancelled(cancellation)
                    && Parking.park(duration, WaitReason.SLEEP, deadline)) {
                // A park may end early.
            }
        }
        if (Clock.now() < deadline) throw WaitErrors.cancelled(context, "sleep");
    }

    /** Returns how many goroutines have started and not ended. One that has just been joined may still count. */
    public static int numGoroutine() {
        return (int) Math.min(Schedulers.current().lifecycle().liveGoroutines(), Integer.MAX_VALUE);
    }

    /** Returns the number of Ps, Go's {@code GOMAXPROCS}. */
    public static int maxProcs() {
        return Schedulers.current().maxProcs();
    }

    /**
     * Changes the number of Ps while goroutines run, and returns the previous number. From then on it no longer follows
     * the CPU quota and affinity. As in Go, a count below 1 changes nothing.
     *
     * @throws IllegalArgumentException above 1,024
     */
    public static int setMaxProcs(int count) {
        return MaxProcs.of(Schedulers.current()).set(count);
    }

    /** Has the number of Ps follow the CPU quota and affinity again, whatever was set. */
    public static void setDefaultMaxProcs() {
        MaxProcs.of(Schedulers.current()).follow();
    }

    /** Returns the scheduler's statistics. */
    public static SchedulerStats stats() {
        return SchedulerSnapshot.of(Schedulers.current());
    }

    /**
     * Binds the calling goroutine to its OS thread, for native libraries that keep state there. It runs on no other
     * thread, and no other goroutine runs on this one. Calls nest. If the goroutine ends while locked, so does the thread.
     * A platform thread is bound already.
     *
     * @throws IllegalStateException on a virtual thread that is not a goroutine, or if the thread limit would leave no
     *     thread for other goroutines
     */
    public static void lockOSThread() {
        JavaBase.open();
        if (!ThreadLocking.lock()) {
            throw new IllegalStateException("lockOSThread needs a goroutine, but another scheduler runs this thread");
        }
    }

    /** Undoes one {@link #lockOSThread}, if there is one to undo. */
    public static void unlockOSThread() {
        JavaBase.open();
        ThreadLocking.unlock();
    }

    static Task<Exception> typed(AnyTask task) {
        return Objects.requireNonNull(task, "the task is null")::run;
    }

    static <X extends Exception> Computation<Boolean, X> withoutResult(Task<X> task) {
        Objects.requireNonNull(task, "the task is null");
        return () -> {
            task.run();
            return true;
        };
    }
}
