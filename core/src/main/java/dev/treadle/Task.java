package dev.treadle;

/**
 * Code with no result, which may throw a checked exception.
 *
 * @param <X> what it throws
 */
@FunctionalInterface
public interface Task<X extends Exception> {
    /** Does the work. */
    void run() throws X;
}
