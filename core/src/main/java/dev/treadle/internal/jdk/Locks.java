package dev.treadle.internal.jdk;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Who waits for whom, as far as the JDK records it. */
public final class Locks {
    private static final VarHandle OWNER;
    private static final MethodHandle PLATFORM_THREADS;

    static {
        try {
            OWNER = JavaBase.lookupIn(AbstractOwnableSynchronizer.class)
                    .findVarHandle(AbstractOwnableSynchronizer.class, "exclusiveOwnerThread", Thread.class);
            PLATFORM_THREADS =
                    JavaBase.lookup().findStatic(Thread.class, "getAllThreads", MethodType.methodType(Thread[].class));
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    private Locks() {}

    /** Links the calls below, which needs memory. */
    public static void prepare() {
        Thread caller = Thread.currentThread();
        LockSupport.setCurrentBlocker(new AbstractOwnableSynchronizer() {
            private static final long serialVersionUID = 1;
        });
        var _ = awaitedOwner(caller);
        var _ = awaitsLock(caller);
        LockSupport.setCurrentBlocker(null);
        Handles.compileNow(PLATFORM_THREADS);
        var _ = platformThreads();
    }

    /** Returns the owner of the lock that a thread is parked on, if there is one. */
    public static @Nullable Thread awaitedOwner(Thread waiter) {
        return LockSupport.getBlocker(waiter) instanceof AbstractOwnableSynchronizer lock
                ? (Thread) OWNER.getOpaque(lock)
                : null;
    }

    public static boolean awaitsLock(Thread waiter) {
        return LockSupport.getBlocker(waiter) instanceof AbstractOwnableSynchronizer;
    }

    /** Lists them without stopping them, as {@link Thread#getAllStackTraces} would. */
    public static Thread[] platformThreads() {
        try {
            return (Thread[]) PLATFORM_THREADS.invokeExact();
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
