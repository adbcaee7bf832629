package dev.treadle.internal.jdk;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The workers and the queued tasks of the JDK's executors, and who waits for a task. It reads fields and takes no lock,
 * since the holder of one may be the very thread that is stuck.
 */
public final class JdkExecutors {
    /** The most tasks that are read from one executor. */
    private static final int MOST_TASKS = 20_000;
    /** The most stages and waiters that are followed from one task. */
    private static final int MOST_DEPENDENTS = 1000;

    private static final PrivateField THREAD_HOLDER = PrivateField.of("java.lang.Thread", "holder");
    private static final PrivateField THREAD_TASK = PrivateField.of("java.lang.Thread$FieldHolder", "task");
    private static final PrivateField WORKER_POOL = field("ThreadPoolExecutor$Worker", "this$0");
    private static final PrivateField WORKER_BUSY = field("locks.AbstractQueuedSynchronizer", "state");
    private static final PrivateField WORK_QUEUE = field("ThreadPoolExecutor", "workQueue");
    private static final PrivateField LINKED_HEAD = field("LinkedBlockingQueue", "head");
    private static final PrivateField LINKED_NEXT = field("LinkedBlockingQueue$Node", "next");
    private static final PrivateField LINKED_ITEM = field("LinkedBlockingQueue$Node", "item");
    private static final PrivateField FORK_JOIN_QUEUES = field("ForkJoinPool", "queues");
    private static final List<PrivateField> NOT_FULL =
            List.of(field("LinkedBlockingQueue", "notFull"), field("ArrayBlockingQueue", "notFull"));
    private static final List<PrivateField> ARRAYS = List.of(
            field("ArrayBlockingQueue", "items"),
            field("PriorityBlockingQueue", "queue"),
            field("ScheduledThreadPoolExecutor$DelayedWorkQueue", "queue"),
            field("ForkJoinPool$WorkQueue", "array"));
    /** Every step from a task towards a thread that waits for its result. */
    private static final List<PrivateField> TOWARDS_WAITERS = List.of(
            field("FutureTask", "waiters"),
            field("FutureTask$WaitNode", "next"),
            field("FutureTask$WaitNode", "thread"),
            field("ExecutorCompletionService$QueueingFuture", "task"),
            field("ForkJoinTask", "aux"),
            field("ForkJoinTask$Aux", "next"),
            field("ForkJoinTask$Aux", "thread"),
            field("CompletableFuture$AsyncSupply", "dep"),
            field("CompletableFuture$AsyncRun", "dep"),
            field("CompletableFuture", "stack"),
            field("CompletableFuture$Completion", "next"),
            field("CompletableFuture$UniCompletion", "dep"),
            field("CompletableFuture$CoCompletion", "base"),
            field("CompletableFuture$Signaller", "thread"));

    private JdkExecutors() {}

    /** Returns the executor that a thread works for, unless its factory has wrapped the worker. */
    public static @Nullable Executor executorOf(Thread thread) {
        if (thread instanceof ForkJoinWorkerThread worker) return worker.getPool();
        return WORKER_POOL.read(taskOf(thread), Executor.class);
    }

    /** Tells whether none of these, its workers, waits for a task. */
    public static boolean areAllBusy(Executor executor, List<Thread> workers) {
        if (executor instanceof ForkJoinPool pool) return pool.getActiveThreadCount() >= pool.getParallelism();
        for (Thread worker : workers) {
            if (!Integer.valueOf(1).equals(WORKER_BUSY.read(taskOf(worker), Integer.class))) return false;
        }
        return true;
    }

    /** Returns the tasks that are due and not started, up to a limit. Those of an unknown kind of queue are left out. */
    public static List<Object> queuedTasks(Executor executor) {
        List<Object> tasks = new ArrayList<>();
        Object[] workQueues = FORK_JOIN_QUEUES.read(executor, Object[].class);
        for (Object queue : workQueues != null ? workQueues : new Object[] {WORK_QUEUE.read(executor, Object.class)}) {
            Object node = LINKED_HEAD.read(queue, Object.class);
            for (int i = 0; node != null && i < MOST_TASKS; i++) {
                node = LINKED_NEXT.read(node, Object.class);
                addIfDue(LINKED_ITEM.read(node, Object.class), tasks);
            }
            for (PrivateField array : ARRAYS) {
                Object[] slots = array.read(queue, Object[].class);
                for (int i = 0; slots != null && i < slots.length && tasks.size() < MOST_TASKS; i++)
                    addIfDue(slots[i], tasks);
            }
        }
        return tasks;
    }

    /** Returns the queue's length where that can be had without a lock, and otherwise 0. */
    public static int queueLength(Executor executor) {
        return executor instanceof ThreadPoolExecutor
                        && WORK_QUEUE.read(executor, Object.class) instanceof LinkedBlockingQueue<?> queue
                ? queue.size()
                : 0;
    }

    /** Tells whether those who wait for room in the executor's queue have this blocker. */
    @SuppressWarnings("ReferenceEquality")
    public static boolean isRoomIn(Executor executor, Object blocker) {
        Object queue = WORK_QUEUE.read(executor, Object.class);
        return NOT_FULL.stream().anyMatch(condition -> condition.read(queue, Object.class) == blocker);
    }

    /** Visits the threads that wait for a task's future, or for a later stage of it. */
    public static void forEachWaiter(Object task, Consumer<Thread> visitor) {
        Queue<Object> open = new ArrayDeque<>(List.of(task));
        for (int i = 0; i < MOST_DEPENDENTS && !open.isEmpty(); i++) {
            Object next = open.remove();
            if (next instanceof Thread waiter) visitor.accept(waiter);
            for (PrivateField step : TOWARDS_WAITERS) {
                Object reached = step.read(next, Object.class);
                if (reached != null) open.add(reached);
            }
        }
    }

    /** Returns what a thread was given to run. */
    public static @Nullable Runnable taskOf(Thread thread) {
        if (thread.isVirtual()) return ThreadTasks.of(thread);
        return THREAD_TASK.read(THREAD_HOLDER.read(thread, Object.class), Runnable.class);
    }

    private static void addIfDue(@Nullable Object task, List<Object> tasks) {
        if (task == null) return;
        if (task instanceof Delayed delayed
                && (task.getClass().getClassLoader() != null || delayed.getDelay(TimeUnit.NANOSECONDS) > 0)) return;
        tasks.add(task);
    }

    private static PrivateField field(String type, String name) {
        return PrivateField.of("java.util.concurrent." + type, name);
    }
}
