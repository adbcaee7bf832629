package dev.treadle;

import java.util.concurrent.CancellationException;

/**
 * An interrupt or a {@link Context} ended a wait before it got what it waited for, and the call had no effect. After an
 * interrupt, the thread's flag is still set.
 */
public sealed class CancelledException extends CancellationException permits DeadlineExceededException {
    private static final long serialVersionUID = 1;

    /** Creates one with a message that says what ended which wait. */
    public CancelledException(String message) {
        super(message);
    }
}
