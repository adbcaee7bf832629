package dev.treadle.internal.jdk;

/** This JVM cannot run Treadle as it was started. The message gives the remedy. */
public final class UnsupportedJvmException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    public UnsupportedJvmException(String message) {
        super(message);
    }

    public UnsupportedJvmException(String message, Throwable cause) {
        super(message, cause);
    }
}
