package dev.treadle;

/** A wait ended because the deadline of its {@link Context} had passed. */
public final class DeadlineExceededException extends CancelledException {
    private static final long serialVersionUID = 1;

    DeadlineExceededException() {
        super("context deadline exceeded");
    }
}
