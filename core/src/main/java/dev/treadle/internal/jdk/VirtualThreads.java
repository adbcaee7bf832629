package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.util.concurrent.Executor;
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
    private static final MethodHandle CREATE;
    private static final MethodHandle CURRENT_CARRIER;
    private static final MethodHandle THREAD_OF_STEP;
    private static final MethodHandle EXECUTOR;
    private static final MethodHandle SET_EXECUTOR;
    private static final MethodHandle SUBMIT;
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
            CREATE = lookup.findConstructor(
                            type, methodType(void.class, Executor.class, String.class, int.class, Runnable.class))
                    .asType(methodType(Thread.class, Executor.class, String.class, int.class, Runnable.class));
            CURRENT_CARRIER = lookup.findStatic(Thread.class, "currentCarrierThread", methodType(Thread.class));
            SUBMIT = JdkUnsafe.retype(
                    lookup.findVirtual(type, "submitRunContinuation", methodType(void.class)),
                    methodType(void.class, Thread.class));
            STATE = lookup.findVarHandle(type, "state", int.class);

            Lookup inThread = JavaBase.lookupIn(Thread.class);
            HANDLER = inThread.findVarHandle(
                    Thread.class, "uncaughtExceptionHandler", Thread.UncaughtExceptionHandler.class);

            Field executor = JavaBase.accessible(type.getDeclaredField("scheduler"));
            EXECUTOR = lookup.unreflectGetter(executor).asType(methodType(Executor.class, Thread.class));
            SET_EXECUTOR =
                    lookup.unreflectSetter(executor).asType(methodType(void.class, Thread.class, Executor.class));

            // A step is a method reference, which has captured its thread and nothing else.
            Thread sample = (Thread) CREATE.invokeExact((Executor) null, (String) null, 0, (Runnable) new Thread(""));
            var step = (Runnable) lookup.findGetter(type, "runContinuation", Runnable.class)
                    .asType(methodType(Runnable.class, Thread.class))
                    .invokeExact(sample);
            // By offset, since steps get a new class of the same shape whenever any agent retransforms VirtualThread.
            THREAD_OF_STEP = JdkUnsafe.getterByOffset(step.getClass().getDeclaredFields()[0])
                    .asType(methodType(Thread.class, Runnable.class));

            Handles.compileNow(CURRENT_CARRIER, SUBMIT, EXECUTOR);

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

    static int constant(Class<?> type, String name) throws Throwable {
        return (int)
                JavaBase.lookupIn(type).findStaticGetter(type, name, int.class).invokeExact();
    }

    /** Creates a thread that inherits the caller's thread-locals and class loader. */
    public static Thread unstarted(Executor executor, @Nullable String name, Runnable body) {
        try {
            return (Thread) CREATE.invokeExact(executor, name, 0, body);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Returns the platform thread that the caller runs on, which is the caller if that is not virtual. */
    public static Thread currentCarrier() {
        try {
            return (Thread) CURRENT_CARRIER.invokeExact();
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static Thread threadOf(Runnable step) {
        try {
            return (Thread) THREAD_OF_STEP.invokeExact(step);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static Executor executorOf(Thread virtual) {
        try {
            return (Executor) EXECUTOR.invokeExact(virtual);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Safe only within the {@code execute} that starts the thread: no other can arrive before its first step. */
    public static void setExecutor(Thread virtual, Executor executor) {
        try {
            SET_EXECUTOR.invokeExact(virtual, executor);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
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
        try {
            SUBMIT.invokeExact(virtual);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
        return true;
    }

    static boolean compareAndSetState(Thread virtual, int expected, int next) {
        return STATE.compareAndSet(virtual, expected, next);
    }
}
