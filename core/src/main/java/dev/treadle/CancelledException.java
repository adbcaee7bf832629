package dev.treadle;

import java.util.concurrent.CancellationException;

/** A wait ended before it got what it waited for, and had no effect. After an interrupt, the thread's flag is still set. */
public final class CancelledException extends CancellationException {
    private static final long serialVersionUID = 1;

    /** Creates one with a message that says what ended which wait. */
    public CancelledException(String message) {
        super(message);
    }
}
