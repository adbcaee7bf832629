package dev.treadle.internal.kit;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.TimerTask;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

/** The insides of the JDK's pools and timers. Nothing here takes a lock, since its holder may never run again. */
public final class JdkPools {
    private static final String SCHEDULED = ScheduledThreadPoolExecutor.class.getName();
    private static final MethodHandle EXECUTE = Privates.method(ForkJoinTask.class.getName(), "doExec");
    private static final VarHandle POOL_STATE = Privates.field(ThreadPoolExecutor.class.getName(), "ctl");
    private static final VarHandle RUNNING = Privates.field(ThreadPoolExecutor.class.getName(), "RUNNING");
    private static final VarHandle POOL_TASKS = Privates.field(SCHEDULED + "$DelayedWorkQueue", "queue");
    private static final VarHandle POOL_TASK_TIME = Privates.field(SCHEDULED + "$ScheduledFutureTask", "time");
    private static final VarHandle TIMER_QUEUE = Privates.field("java.util.TimerThread", "queue");
    private static final VarHandle TIMER_TASKS = Privates.field("java.util.TaskQueue", "queue");
    private static final VarHandle TIMER_TASK_TIME = Privates.field(TimerTask.class.getName(), "nextExecutionTime");

    private JdkPools() {}

    /** Runs a task as a worker does, which does not wait for those that will complete it. */
    public static void execute(ForkJoinTask<?> task) {
        Privates.call(EXECUTE, task);
    }

    public static boolean makesVirtualThreads(Executor pool) {
        return pool instanceof ThreadPoolExecutor threads
                && threads.getThreadFactory()
                        .getClass()
                        .getName()
                        .equals("java.lang.ThreadBuilders$VirtualThreadFactory");
    }

    /** Tells whether it is a {@code ThreadPoolExecutor} that takes tasks, and has no worker. */
    public static boolean isOpenAndEmpty(Executor pool) {
        return pool instanceof ThreadPoolExecutor
                && ((AtomicInteger) POOL_STATE.get(pool)).get() == (int) RUNNING.get();
    }

    /** Moves all tasks of a scheduled pool in time. Any other pool stays as it is. */
    public static void postponeTasks(Executor pool, long nanos) {
        if (pool instanceof ScheduledThreadPoolExecutor scheduled) {
            postpone((Object[]) POOL_TASKS.get(scheduled.getQueue()), POOL_TASK_TIME, nanos);
        }
    }

    /** Moves all tasks of a {@code java.util.Timer} in time, if this is the thread of one. */
    public static void postponeTimerTasks(Thread thread, long millis) {
        if (TIMER_QUEUE.coordinateTypes().getFirst().isInstance(thread)) {
            postpone((Object[]) TIMER_TASKS.get(TIMER_QUEUE.get(thread)), TIMER_TASK_TIME, millis);
        }
    }

    private static void postpone(Object[] tasks, VarHandle time, long amount) {
        for (Object task : tasks) {
            if (time.coordinateTypes().getFirst().isInstance(task)) time.set(task, (long) time.get(task) + amount);
        }
    }
}
