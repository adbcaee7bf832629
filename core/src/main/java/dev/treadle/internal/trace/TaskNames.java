package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.ThreadTasks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.spawn.TaskAdapter;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;

/**
 * Names goroutines' tasks, by which a trace groups them. A lambda's class has no telling name, so one stack is read for
 * each such class, and never again.
 */
final class TaskNames {
    private static final int MOST_LAMBDAS = 10_000;

    /** By the class's name, which keeps no class loader alive. */
    private final Map<String, String> lambdas = new ConcurrentHashMap<>();

    /** Loads and links what the scheduler will use. */
    TaskNames() {
        var task = new FutureTask<>(new Thread(""), true);
        Thread sample = VirtualThreads.unstarted(Runnable::run, null, task); // A builder would start the scheduler.
        lambdas.put(typeOf(sample), FrameLabels.line(new Throwable().getStackTrace()[0]));
        lambdas.clear();
        var _ = TaskAdapter.typeOf(task);
    }

    /** On the creator's thread. Returns the line that starts the task. */
    String ofNew(Routine routine) {
        String type = typeOf(routine.thread());
        String known = lambdas.get(type);
        if (known != null) return known;
        String host = host(type);
        if (!needsStack(type) || Thread.currentThread() instanceof Machine) return host;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().equals(host)) return remember(type, FrameLabels.line(frame));
        }
        return remember(type, host);
    }

    /** Outside the scheduler. Returns the method that the task is in. */
    String ofLive(Routine routine) {
        String type = typeOf(routine.thread());
        String known = lambdas.get(type);
        if (known != null) return known;
        String host = host(type);
        if (!needsStack(type)) return host;
        StackTraceElement[] stack = Stacks.of(routine.thread());
        for (int i = stack.length - 1; i >= 0; i--) {
            if (stack[i].getClassName().equals(host)) return remember(type, FrameLabels.method(stack[i]));
        }
        return stack.length == 0 ? host : remember(type, host);
    }

    /** A lambda of the JDK's or of ours wraps all kinds of tasks, so the first one's line would mislead. */
    private boolean needsStack(String type) {
        boolean wraps = type.startsWith("java.") || type.startsWith("dev.treadle.internal.");
        return type.contains(ThreadTasks.LAMBDA_MARK) && !wraps && lambdas.size() < MOST_LAMBDAS;
    }

    private String remember(String type, String name) {
        String earlier = lambdas.putIfAbsent(type, name);
        return earlier == null ? name : earlier;
    }

    private static String typeOf(Thread thread) {
        return GoroutineBody.taskTypeOf(ThreadTasks.of(thread)).getName();
    }

    private static String host(String type) {
        int end = type.indexOf(ThreadTasks.LAMBDA_MARK);
        return end < 0 ? type : type.substring(0, end);
    }
}
