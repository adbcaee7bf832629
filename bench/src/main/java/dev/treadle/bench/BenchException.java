package dev.treadle.bench;

/** Ends a run with a message that is all the user needs. */
final class BenchException extends RuntimeException {
    private static final long serialVersionUID = 1;

    BenchException(String message) {
        super(message);
    }
}
