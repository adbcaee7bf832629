package dev.treadle;

/**
 * A {@link Task} that does not say what it throws. Kotlin has no checked exceptions, and so cannot infer a task's. It picks
 * the overloads that take this type, where Java picks those that take a {@code Task}.
 */
@FunctionalInterface
public interface AnyTask {
    /** Does the work. */
    void run() throws Exception;
}
