package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Finds what a virtual thread was given to run. */
public final class ThreadTasks {
    /** The name of a lambda's class is that of the class it is written in, then this. */
    public static final String LAMBDA_MARK = "$$Lambda";

    private static final MethodHandle TASK;

    static {
        try {
            Class<?> continuation = JavaBase.load("jdk.internal.vm.Continuation");
            Class<?> entry = JavaBase.load(SwitchNotices.ENTRY_CLASS);
            MethodHandle path = getter(JavaBase.load("java.lang.VirtualThread"), "cont", continuation);
            path = MethodHandles.filterReturnValue(
                    path, getter(continuation, "target", Runnable.class).asType(methodType(entry, continuation)));
            TASK = MethodHandles.filterReturnValue(path, getter(entry, "val$task", Runnable.class))
                    .asType(methodType(Runnable.class, Thread.class));
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    private ThreadTasks() {}

    public static Runnable of(Thread virtual) {
        try {
            return (Runnable) TASK.invokeExact(virtual);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private static MethodHandle getter(Class<?> owner, String name, Class<?> type) throws ReflectiveOperationException {
        return JavaBase.lookupIn(owner).findGetter(owner, name, type);
    }
}
