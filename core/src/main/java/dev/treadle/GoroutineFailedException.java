package dev.treadle;

import org.jspecify.annotations.Nullable;

/** A goroutine that the caller waited for threw an exception, which is this one's {@linkplain #getCause cause}. */
public final class GoroutineFailedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Null unless it stands for a context's cancellation. */
    transient CancellationRule.@Nullable Origin origin;

    /** Creates one for what a goroutine threw. */
    public GoroutineFailedException(Throwable cause) {
        super(cause);
    }
}
