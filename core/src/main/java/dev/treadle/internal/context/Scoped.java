package dev.treadle.internal.context;

import org.jspecify.annotations.Nullable;

/** What each context is inside, so that other packages can wait on one. */
public interface Scoped {
    /** Returns null if the context can never be cancelled. */
    @Nullable
    Scope scope();
}
