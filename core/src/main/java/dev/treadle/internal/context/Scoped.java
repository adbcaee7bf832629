package dev.treadle.internal.context;

import org.jspecify.annotations.Nullable;

/** Implemented by every context, so that other packages can reach its scope and wait on it. */
public interface Scoped {
    /**
     * Returns null if the context can never be cancelled. Keep the context reachable until you have attached to the scope,
     * since a childless scope ends once its context is garbage.
     */
    @Nullable
    Scope scope();
}
