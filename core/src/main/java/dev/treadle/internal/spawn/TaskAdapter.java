package dev.treadle.internal.spawn;

/** Stands for a user's task under another interface. A trace names a goroutine by that task. */
public interface TaskAdapter {
    Class<?> taskType();

    static Class<?> typeOf(Object task) {
        return task instanceof TaskAdapter adapter ? adapter.taskType() : task.getClass();
    }
}
