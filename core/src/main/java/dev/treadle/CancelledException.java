package dev.treadle;

import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * An interrupt or a {@link Context} ended a wait before it got what it waited for, and the call had no effect. After an
 * interrupt, the thread's flag is still set.
 *
 * <p>A goroutine that ends with a context's error is not reported as having failed, unless it set the deadline itself.
 */
public sealed class CancelledException extends CancellationException permits DeadlineExceededException {
    private static final long serialVersionUID = 1;

    /** Null unless it stands for a context's cancellation. */
    transient CancellationRule.@Nullable Origin origin;

    /** Creates one with a message that says what ended which wait. */
    public CancelledException(String message) {
        super(message);
    }
}
