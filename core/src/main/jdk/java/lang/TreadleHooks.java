package java.lang;

import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** What the JDK's patched code calls, since it cannot see Treadle's classes. Each hook is null until Treadle sets it. */
public final class TreadleHooks {
    static volatile Executor adopter;
    static volatile long mainId;
    static volatile ThreadGroup mainGroup;

    private static volatile Runnable beforeVirtualThread;
    private static volatile Runnable afterPlatformServer;
    private static volatile BooleanSupplier hasQueuedWork;
    private static volatile Function<ForkJoinPool, ForkJoinPool> monitored;

    private TreadleHooks() {}

    static void beforeVirtualThread() {
        Runnable hook = beforeVirtualThread;
        if (hook != null) hook.run();
    }

    public static void afterPlatformServer() {
        Runnable hook = afterPlatformServer;
        if (hook != null) hook.run();
    }

    public static boolean hasQueuedWork() {
        BooleanSupplier hook = hasQueuedWork;
        return hook != null && hook.getAsBoolean();
    }

    static Executor monitored(Executor own) {
        Function<ForkJoinPool, ForkJoinPool> hook = monitored;
        return hook == null ? own : hook.apply((ForkJoinPool) own);
    }
}
