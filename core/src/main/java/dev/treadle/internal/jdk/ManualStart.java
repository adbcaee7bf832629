package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;

/**
 * {@link Thread#start} for a virtual thread, in three parts, of which the one that starts it needs no memory and no lock.
 * The JDK's own way adds the thread to a concurrent map, and so can wait for a goroutine that has one of its bins.
 */
public final class ManualStart {
    private static final MethodHandle STEP;
    private static final MethodHandle SET_CONTAINER;
    private static final MethodHandle ADD_TO_CONTAINER;
    private static final int NEW;
    private static final int STARTED;

    static {
        try {
            Class<?> type = JavaBase.load("java.lang.VirtualThread");
            Class<?> container = JavaBase.load("jdk.internal.vm.ThreadContainer");
            Lookup lookup = JavaBase.lookupIn(type);
            Object root = lookup.findStatic(
                            JavaBase.load("jdk.internal.vm.ThreadContainers"), "root", methodType(container))
                    .invoke();
            STEP = lookup.findGetter(type, "runContinuation", Runnable.class)
                    .asType(methodType(Runnable.class, Thread.class));
            SET_CONTAINER = MethodHandles.insertArguments(
                    lookup.findVirtual(Thread.class, "setThreadContainer", methodType(void.class, container)), 1, root);
            ADD_TO_CONTAINER = lookup.findVirtual(container, "add", methodType(void.class, Thread.class))
                    .bindTo(root);
            NEW = VirtualThreads.constant(type, "NEW");
            STARTED = VirtualThreads.constant(type, "STARTED");
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private ManualStart() {}

    /** Readies a new thread, and returns its step. One that never starts is plain garbage. */
    public static Runnable prepare(Thread virtual) {
        try {
            SET_CONTAINER.invokeExact(virtual);
            return (Runnable) STEP.invokeExact(virtual);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Makes the thread alive. The caller then sees to it that its step runs. */
    public static void markStarted(Thread virtual) {
        if (!VirtualThreads.compareAndSetState(virtual, NEW, STARTED)) throw new IllegalThreadStateException();
    }

    /** The thread itself calls this first of all, to show in the JDK's dumps. The JDK takes it off as it ends. */
    public static void enlist() {
        try {
            ADD_TO_CONTAINER.invokeExact(Thread.currentThread());
        } catch (OutOfMemoryError e) {
            // Those dumps miss it.
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
