package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.ThreadTasks;
import dev.treadle.internal.jdk.VirtualThreads;
import java.lang.Thread.UncaughtExceptionHandler;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/**
 * A <i>stand-in</i> is a virtual thread that runs a platform thread's {@code run} method, so that a bubble can schedule
 * it. The original never starts. It passes on calls such as {@code interrupt} and {@code join}, and outside the JDK it
 * is what {@code Thread.currentThread()} returns, so that subclasses and comparisons of threads keep working.
 */
public final class StandIns {
    /** The original's field that holds its stand-in. Only a running thread needs it, and then it holds no thread. */
    static final String LINK = "scopedValueBindings";

    private static final String THREAD = "java.lang.Thread";
    private static final String VIRTUAL_THREAD = "java.lang.VirtualThread";
    private static final VarHandle BINDINGS = Privates.field(THREAD, LINK);
    private static final VarHandle INHERITED = Privates.field(THREAD, "inheritableThreadLocals");
    private static final VarHandle INTERRUPTED = Privates.field(THREAD, "interrupted");
    private static final VarHandle CONTAINER = Privates.field(THREAD, "container");
    private static final MethodHandle LEAVE =
            Privates.method("jdk.internal.vm.ThreadContainer", "remove", Thread.class);
    private static final MethodHandle RESUBMIT = Privates.method(VIRTUAL_THREAD, "submitRunContinuation");
    private static final MethodHandle END_WAIT = Privates.method(VIRTUAL_THREAD, "waitTimeoutExpired", byte.class);
    private static final VarHandle WAIT_NUMBER = Privates.field(VIRTUAL_THREAD, "timedWaitSeqNo");
    private static final VarHandle JDK_SCHEDULER = Privates.field(VIRTUAL_THREAD, "DEFAULT_SCHEDULER");

    static {
        Thread sample = Thread.ofVirtual().unstarted(() -> {});
        var _ = actual(original(sample)); // Links both.
    }

    private StandIns() {}

    /** Gives a thread that is starting a stand-in, which takes over all that it has inherited, and starts that. */
    public static void start(Thread original, ThreadFactory factory) {
        Thread standIn = factory.newThread(new Body(original));
        standIn.setName(original.getName());
        standIn.setContextClassLoader(original.getContextClassLoader());
        INHERITED.set(standIn, INHERITED.get(original));
        BINDINGS.set(standIn, BINDINGS.get(original));
        BINDINGS.setVolatile(original, standIn);
        if ((boolean) INTERRUPTED.getVolatile(original)) standIn.interrupt();
        standIn.start();
    }

    /** Returns the thread's stand-in, or else the thread. */
    public static Thread actual(Thread thread) {
        return (Object) BINDINGS.get(thread) instanceof Thread standIn ? standIn : thread;
    }

    /** Returns the thread that this one stands in for, or else this one. */
    public static Thread original(Thread thread) {
        return thread.isVirtual() && ThreadTasks.of(thread) instanceof Body body ? body.original : thread;
    }

    /** Returns what keeps the clock of the caller's timed waits from going back, if a bubble has released it. */
    static long nanosAheadOfCaller() {
        Thread caller = Thread.currentThread();
        return caller.isVirtual() && ThreadTasks.of(caller) instanceof Body body ? body.nanosAhead : 0;
    }

    /** Takes from a thread that has not started what it has inherited, as the common pool's workers inherit nothing. */
    public static void disinherit(Thread thread) {
        INHERITED.set(thread, null);
    }

    /**
     * Moves an unmounted stand-in from a bubble that has ended to the JDK's scheduler, and so to real time. Its timeout
     * is lost with the bubble's timers, so it gets a spurious wake-up.
     */
    public static void release(Thread standIn, long nanosAhead) {
        ((Body) ThreadTasks.of(standIn)).nanosAhead = nanosAhead;
        standIn.setUncaughtExceptionHandler(null);
        VirtualThreads.setExecutor(standIn, (Executor) JDK_SCHEDULER.get());
        // A waker sets the state and then reads the executor, so it finds the new one or is seen here.
        VarHandle.fullFence();
        if (VirtualThreads.isRunnable(VirtualThreads.state(standIn))) Privates.call(RESUBMIT, standIn);
        Privates.call(END_WAIT, standIn, WAIT_NUMBER.get(standIn));
        LockSupport.unpark(standIn);
    }

    private static final class Body implements Runnable {
        final Thread original;
        volatile long nanosAhead;

        Body(Thread original) {
            this.original = original;
        }

        @Override
        @SuppressWarnings("DoNotCall")
        public void run() {
            try {
                original.run();
            } catch (Throwable e) {
                UncaughtExceptionHandler handler = original.getUncaughtExceptionHandler();
                if (handler.getClass() == ThreadGroup.class) throw e; // It has none, so the test fails.
                handler.uncaughtException(original, e);
            } finally {
                Object container = CONTAINER.get(original);
                if (container != null) Privates.call(LEAVE, container, original);
            }
        }
    }
}
