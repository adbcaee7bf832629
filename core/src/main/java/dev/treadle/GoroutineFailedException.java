package dev.treadle;

/** A goroutine that the caller waited for threw an exception, which is this one's {@linkplain #getCause cause}. */
public final class GoroutineFailedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Creates one for what a goroutine threw. */
    public GoroutineFailedException(Throwable cause) {
        super(cause);
    }
}
