package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads other threads' stacks and monitors without harm.
 *
 * <p>The JDK keeps a virtual thread from mounting by a bit in its state, which also makes it miss wake-ups. Whoever
 * clears the bit must make up for those.
 */
public final class Stacks {
    private static final int UNPARKED;
    private static final int UNBLOCKED;
    private static final int WAIT;
    private static final int TIMED_WAIT;
    private static final int SUSPENDED;

    private static final VarHandle CARRIER;
    private static final MethodHandle SUBMIT;
    private static final MethodHandle UNMOUNTED_STACK;
    private static final MethodHandle SNAPSHOT;
    private static final MethodHandle STATE_OF;
    private static final MethodHandle BLOCKED_ON;
    private static final MethodHandle WAITING_ON;
    private static final MethodHandle FRAMES;
    private static final VarHandle LOCKS;
    private static final VarHandle LOCKED_OBJECT;

    static {
        try {
            Class<?> type = JavaBase.load("java.lang.VirtualThread");
            Lookup lookup = JavaBase.lookupIn(type);
            UNPARKED = VirtualThreads.constant(type, "UNPARKED");
            UNBLOCKED = VirtualThreads.constant(type, "UNBLOCKED");
            WAIT = VirtualThreads.constant(type, "WAIT");
            TIMED_WAIT = VirtualThreads.constant(type, "TIMED_WAIT");
            SUSPENDED = VirtualThreads.constant(type, "SUSPENDED");
            CARRIER = lookup.findVarHandle(type, "carrierThread", Thread.class);
            SUBMIT = lookup.findVirtual(type, "submitRunContinuation", methodType(void.class))
                    .asType(methodType(void.class, Thread.class));
            Class<?> continuation = JavaBase.load("jdk.internal.vm.Continuation");
            UNMOUNTED_STACK = MethodHandles.filterReturnValue(
                            lookup.findGetter(type, "cont", continuation),
                            lookup.findVirtual(continuation, "getStackTrace", methodType(StackTraceElement[].class)))
                    .asType(methodType(StackTraceElement[].class, Thread.class));

            Class<?> snapshot = JavaBase.load("jdk.internal.vm.ThreadSnapshot");
            Class<?> lock = JavaBase.load("jdk.internal.vm.ThreadSnapshot$ThreadLock");
            Lookup inSnapshot = JavaBase.lookupIn(snapshot);
            SNAPSHOT = inSnapshot.findStatic(snapshot, "of", methodType(snapshot, Thread.class));
            STATE_OF = inSnapshot.findVirtual(snapshot, "threadState", methodType(Thread.State.class));
            BLOCKED_ON = inSnapshot.findVirtual(snapshot, "blockedOn", methodType(Object.class));
            WAITING_ON = inSnapshot.findVirtual(snapshot, "waitingOn", methodType(Object.class));
            FRAMES = inSnapshot.findVirtual(snapshot, "stackTrace", methodType(StackTraceElement[].class));
            LOCKS = inSnapshot.findVarHandle(snapshot, "locks", lock.arrayType());
            LOCKED_OBJECT = JavaBase.lookupIn(lock).findVarHandle(lock, "obj", Object.class);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /**
     * The monitor that a thread waits to enter, and those that it has entered.
     *
     * @param released the one that it has given up in {@code Object.wait}
     * @param exact false if it has given one of those up in {@code Object.wait}, and the JVM does not say which
     */
    public record Monitors(
            @Nullable Object wanted, @Nullable Object released, List<Object> owned, boolean exact) {
        public static final Monitors UNKNOWN = new Monitors(null, null, List.of(), true);
    }

    /** The locks whose owner the JVM does not name to those who wait for them. */
    public enum JvmLocks {
        NONE,
        MONITOR,
        INITIALIZER
    }

    private Stacks() {}

    public static @Nullable Thread carrierOf(Thread virtual) {
        return (Thread) CARRIER.getVolatile(virtual);
    }

    /** Tells whether a virtual thread is unmounted in a wait that no timeout ends. */
    public static boolean waitsWithoutLimit(Thread virtual) {
        if (!isWaiting(VirtualThreads.state(virtual) & ~SUSPENDED)) return false;
        Thread.State state = virtual.getState();
        return state == Thread.State.WAITING || state == Thread.State.BLOCKED;
    }

    /** A step returns at once while the thread's stack is being read, which is no wait of its own. */
    public static boolean isYieldedOrBeingRead(int state) {
        return VirtualThreads.isYielded(state & ~SUSPENDED);
    }

    /** Tells whether the JDK's state is that of any wait, unmounted. */
    public static boolean isWaiting(int state) {
        return VirtualThreads.isParked(state)
                || VirtualThreads.isBlockedOnMonitor(state)
                || state == WAIT
                || state == TIMED_WAIT;
    }

    public static boolean isInObjectWait(Thread virtual) {
        int state = VirtualThreads.state(virtual) & ~SUSPENDED;
        return state == WAIT || state == TIMED_WAIT;
    }

    /** As {@link Thread#getStackTrace}, which by itself loses a wake-up if memory runs out. */
    public static StackTraceElement[] of(Thread thread) {
        try {
            return thread.getStackTrace();
        } catch (OutOfMemoryError e) {
            if (thread.isVirtual()) wakeSpuriously(thread);
            throw e;
        }
    }

    /** For the M that is about to step the thread, which makes up for any wake-up. Returns null if it is not ready. */
    public static StackTraceElement @Nullable [] beforeStep(Thread virtual) {
        int state = VirtualThreads.state(virtual);
        if (!VirtualThreads.isRunnable(state) || !suspend(virtual, state)) return null;
        try {
            return (StackTraceElement[]) UNMOUNTED_STACK.invokeExact(virtual);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        } finally {
            resume(virtual, state);
        }
    }

    /** Tells nothing of a mounted virtual thread: JDK 25 crashes if one switches during its snapshot. */
    public static Monitors monitorsOf(Thread thread) {
        if (!thread.isVirtual()) return snapshot(thread);
        int state = VirtualThreads.state(thread);
        boolean unmounted = isWaiting(state) || (VirtualThreads.isRunnable(state) && !VirtualThreads.isStarting(state));
        if (!unmounted || !suspend(thread, state)) return Monitors.UNKNOWN;
        try {
            return snapshot(thread);
        } finally {
            resume(thread, state);
            var _ = of(thread); // The JDK makes up for missed wake-ups at its end.
        }
    }

    /**
     * Tells whether a thread has entered a monitor, or runs a class initializer. A virtual thread must be kept from switching
     * meanwhile.
     */
    public static JvmLocks jvmLocksOf(Thread thread) {
        try {
            Object snapshot = SNAPSHOT.invoke(thread);
            if (snapshot == null) return JvmLocks.NONE;
            for (StackTraceElement frame : (StackTraceElement[]) FRAMES.invoke(snapshot)) {
                if (frame.getMethodName().equals("<clinit>")) return JvmLocks.INITIALIZER;
            }
            return ((Object[]) LOCKS.get(snapshot)).length > 0 ? JvmLocks.MONITOR : JvmLocks.NONE;
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static Monitors snapshot(Thread thread) {
        try {
            Object snapshot = SNAPSHOT.invoke(thread);
            if (snapshot == null) return Monitors.UNKNOWN;
            var state = (Thread.State) STATE_OF.invoke(snapshot);
            boolean waits = state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
            boolean blocked = state == Thread.State.BLOCKED;
            // The JVM lists a monitor that the thread has given up in Object.wait, until it has it back.
            Object awaited = blocked ? BLOCKED_ON.invoke(snapshot) : waits ? WAITING_ON.invoke(snapshot) : null;
            List<Object> owned = new ArrayList<>();
            for (Object lock : (Object[]) LOCKS.get(snapshot)) {
                Object monitor = LOCKED_OBJECT.get(lock);
                if (monitor != null && monitor != awaited) owned.add(monitor);
            }
            var frames = (StackTraceElement[]) FRAMES.invoke(snapshot);
            boolean inWait = frames.length > 0 && JdkFrames.isObjectWait(frames[0]);
            return new Monitors(blocked ? awaited : null, blocked ? null : awaited, owned, !inWait || awaited != null);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private static boolean suspend(Thread virtual, int state) {
        return VirtualThreads.compareAndSetState(virtual, state, state | SUSPENDED);
    }

    private static void resume(Thread virtual, int state) {
        VirtualThreads.compareAndSetState(virtual, state | SUSPENDED, state);
    }

    private static void wakeSpuriously(Thread virtual) {
        int state = VirtualThreads.state(virtual);
        int woken = VirtualThreads.isParked(state) ? UNPARKED : UNBLOCKED;
        boolean ready = isWaiting(state)
                ? VirtualThreads.compareAndSetState(virtual, state, woken)
                : VirtualThreads.isRunnable(state) && !VirtualThreads.isStarting(state);
        try {
            if (ready) SUBMIT.invokeExact(virtual);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
