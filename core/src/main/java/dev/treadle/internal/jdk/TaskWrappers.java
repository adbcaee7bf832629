package dev.treadle.internal.jdk;

import java.util.ArrayList;
import java.util.List;

/** Sees through the objects in which the JDK's executors and futures wrap a task. */
public final class TaskWrappers {
    /** Futures may wrap each other, even in a circle. */
    private static final int MOST_LAYERS = 8;

    private static final List<PrivateField> FIELDS = fields(
            "ThreadPerTaskExecutor$TaskRunner.task",
            "FutureTask.callable",
            "Executors$RunnableAdapter.task",
            "CompletableFuture$AsyncSupply.fn",
            "CompletableFuture$AsyncRun.fn",
            "StructuredTaskScopeImpl$SubtaskImpl.task");

    private TaskWrappers() {}

    /** Returns the class of the innermost task. A future that has ended has let go of its own. */
    public static Class<?> typeOf(Object task) {
        return typeOf(task, MOST_LAYERS);
    }

    private static Class<?> typeOf(Object task, int layers) {
        for (int i = 0; layers > 0 && i < FIELDS.size(); i++) {
            Object inner = FIELDS.get(i).read(task, Object.class);
            if (inner != null) return typeOf(inner, layers - 1);
        }
        return task.getClass();
    }

    private static List<PrivateField> fields(String... names) {
        var fields = new ArrayList<PrivateField>();
        for (String name : names) {
            int dot = name.indexOf('.');
            try {
                fields.add(PrivateField.of("java.util.concurrent." + name.substring(0, dot), name.substring(dot + 1)));
            } catch (UnsupportedJvmException e) {
                // In a JDK that differs, such tasks go by their wrapper's name.
            }
        }
        return fields;
    }
}
