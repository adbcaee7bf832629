package dev.treadle.cli.trace;

import java.io.IOException;

/** Says why nothing in a file can be shown. */
final class UnreadableTraceException extends IOException {
    private static final long serialVersionUID = 1;

    UnreadableTraceException(String cause) {
        super(cause);
    }
}
