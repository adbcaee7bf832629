package dev.treadle;

/**
 * Code with no result, which may throw a checked exception.
 *
 * @param <X> what it throws
 */
@FunctionalInterface
public interface Task<X extends Exception> extends AnyTask {
    /** Does the work. */
    @Override
    void run() throws X;
}
