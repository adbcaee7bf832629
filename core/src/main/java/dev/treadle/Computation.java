package dev.treadle;

import org.jspecify.annotations.Nullable;

/**
 * Code with a result, which may throw a checked exception.
 *
 * @param <R> its result
 * @param <X> what it throws
 */
@FunctionalInterface
public interface Computation<R extends @Nullable Object, X extends Exception> {
    /** Does the work, and returns its result. */
    R call() throws X;
}
