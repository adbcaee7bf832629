package dev.treadle.internal.jdk;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The adapter to the JDK's private hook for custom schedulers.
 *
 * <p>A virtual thread has an {@link Executor}, and gives it one and the same {@link Runnable}, its <i>step</i>,
 * whenever it can run. A step mounts the thread and returns once it has unmounted. {@code execute} is called pinned, on
 * any thread, perhaps before the previous step has returned. It is called again after a stack dump, which may have made
 * a step return at once, so a repeat cannot be dropped. A child inherits the executor of the thread that creates it.
 */
public final class VirtualThreads {
    private static final BiFunction<Executor, Runnable, Thread> CREATE;
    private static final Supplier<Thread> CURRENT_CARRIER;
    private static final Consumer<Thread> SUBMIT;
    private static final long THREAD_IN_STEP;
    private static final long EXECUTOR_IN_THREAD;
    private static final VarHandle EXECUTOR;
    private static final VarHandle STATE;
    private static final VarHandle HANDLER;

    private static final int STARTED;
    private static final int RUNNING;
    private static final int TIMED_PARKING;
    private static final int PARKED;
    private static final int TIMED_PARKED;
    private static final int PINNED;
    private static final int TIMED_PINNED;
    private static final int UNPARKED;
    private static final int YIELDED;
    private static final int BLOCKED;
    private static final int UNBLOCKED;
    private static final int WAIT;
    private static final int TIMED_WAITING;
    private static final int TIMED_WAIT;
    private static final int TERMINATED;

    static {
        try {
            Class<?> type = JavaBase.load("java.lang.VirtualThread");
            Lookup lookup = JavaBase.lookupIn(type);
            Class<?> calls = JavaBase.define(lookup, "java.lang.TreadleThreads");
            CREATE = as(calls);
            CURRENT_CARRIER = as(calls);
            SUBMIT = as(calls);
            Handles.compileNow(JavaBase.constant(calls, "SUBMIT", MethodHandle.class));
            STATE = lookup.findVarHandle(type, "state", int.class);

            Lookup inThread = JavaBase.lookupIn(Thread.class);
            HANDLER = inThread.findVarHandle(
                    Thread.class, "uncaughtExceptionHandler", Thread.UncaughtExceptionHandler.class);

            EXECUTOR = lookup.findVarHandle(type, "scheduler", Executor.class);
            EXECUTOR_IN_THREAD = JdkUnsafe.offset(type, "scheduler");

            // A step is a method reference, which has captured its thread and nothing else.
            Thread sample = CREATE.apply(new SelfTest(), new Thread(""));
            Class<?> step = lookup.findVarHandle(type, "runContinuation", Runnable.class)
                    .get(sample)
                    .getClass();
            // By offset, since steps get a new class of the same shape whenever any agent retransforms VirtualThread.
            THREAD_IN_STEP = JdkUnsafe.offset(step, step.getDeclaredFields()[0].getName());

            STARTED = constant(type, "STARTED");
            RUNNING = constant(type, "RUNNING");
            TIMED_PARKING = constant(type, "TIMED_PARKING");
            PARKED = constant(type, "PARKED");
            TIMED_PARKED = constant(type, "TIMED_PARKED");
            PINNED = constant(type, "PINNED");
            TIMED_PINNED = constant(type, "TIMED_PINNED");
            UNPARKED = constant(type, "UNPARKED");
            YIELDED = constant(type, "YIELDED");
            BLOCKED = constant(type, "BLOCKED");
            UNBLOCKED = constant(type, "UNBLOCKED");
            TIMED_WAITING = constant(type, "TIMED_WAITING");
            WAIT = constant(type, "WAIT");
            TIMED_WAIT = constant(type, "TIMED_WAIT");
            TERMINATED = constant(type, "TERMINATED");
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private VirtualThreads() {}

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <T> T as(Class<?> calls) throws ReflectiveOperationException {
        return (T) JavaBase.constant(calls, "INSTANCE", calls);
    }

    static int constant(Class<?> type, String name) throws ReflectiveOperationException {
        return (int) JavaBase.lookupIn(type)
                .findStaticVarHandle(type, name, int.class)
                .get();
    }

    /** Creates a thread that inherits the caller's thread-locals and class loader. */
    public static Thread unstarted(Executor executor, @Nullable String name, Runnable body) {
        Thread thread = CREATE.apply(executor, body);
        if (name != null) thread.setName(name);
        return thread;
    }

    /** Returns the platform thread that the caller runs on, which is the caller if that is not virtual. */
    public static Thread currentCarrier() {
        return CURRENT_CARRIER.get();
    }

    public static Thread threadOf(Runnable step) {
        return JdkUnsafe.CALLS.getReference(step, THREAD_IN_STEP);
    }

    public static Executor executorOf(Thread virtual) {
        return (Executor) EXECUTOR.get(virtual);
    }

    /** Safe only within the {@code execute} that starts the thread: no other can arrive before its first step. */
    public static void setExecutor(Thread virtual, Executor executor) {
        if (!virtual.isVirtual()) throw new IllegalArgumentException("a platform thread has no executor");
        JdkUnsafe.CALLS.putReference(virtual, EXECUTOR_IN_THREAD, executor);
    }

    /** Gives a thread that has not run yet a handler, unless it has its own. */
    public static void setDefaultHandler(Thread thread, Thread.UncaughtExceptionHandler handler) {
        if ((Thread.UncaughtExceptionHandler) HANDLER.get(thread) == null) HANDLER.set(thread, handler);
    }

    /** Returns the JDK's own state, for the tests below. */
    public static int state(Thread virtual) {
        return (int) STATE.getVolatile(virtual);
    }

    public static boolean isStarting(int state) {
        return state == STARTED;
    }

    public static boolean isRunning(int state) {
        return state == RUNNING;
    }

    public static boolean isParked(int state) {
        return state == PARKED || state == TIMED_PARKED;
    }

    /** Tells whether it is parked while pinned, and so blocks its carrier. */
    public static boolean isParkedOnCarrier(int state) {
        return state == PINNED || state == TIMED_PINNED;
    }

    public static boolean isBlockedOnMonitor(int state) {
        return state == BLOCKED;
    }

    /** Also true once the monitor has come free, until the thread runs. */
    public static boolean isAtMonitor(int state) {
        return state == BLOCKED || state == UNBLOCKED;
    }

    public static boolean isInObjectWait(int state) {
        return state == WAIT || state == TIMED_WAIT;
    }

    public static boolean isTimedParked(int state) {
        return state == TIMED_PARKED;
    }

    public static boolean isYielded(int state) {
        return state == YIELDED;
    }

    public static boolean isRunnable(int state) {
        return state == STARTED || state == UNPARKED || state == UNBLOCKED || state == YIELDED;
    }

    public static boolean isTerminated(int state) {
        return state == TERMINATED;
    }

    /**
     * Repairs a thread whose step threw. A step allocates the timer of a timed wait after unmounting, and if memory runs
     * out there, nothing would ever wake the thread. It gets a spurious wake-up instead.
     *
     * @return whether the thread must be run again
     */
    public static boolean repairAfterFailedStep(Thread virtual) {
        int state = state(virtual);
        if (state == TIMED_PARKING || state == TIMED_WAITING) {
            return compareAndSetState(virtual, state, state == TIMED_PARKING ? UNPARKED : UNBLOCKED);
        }
        return false;
    }

    /** Makes a parked thread runnable, as an unpark would, but gives it no permit. Returns false in any other state. */
    public static boolean tryResume(Thread virtual) {
        int state = state(virtual);
        if (!isParked(state) || !compareAndSetState(virtual, state, UNPARKED)) return false;
        SUBMIT.accept(virtual);
        return true;
    }

    static boolean compareAndSetState(Thread virtual, int expected, int next) {
        return STATE.compareAndSet(virtual, expected, next);
    }
}
