package dev.treadle.internal.trace;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Writes each chunk as it comes, so a program that is killed leaves all but its last second. */
public final class StreamSink implements Sink {
    private final OutputStream out;
    private final @Nullable String name;
    private volatile @Nullable IOException failure;

    /** A failure is also printed, under this name, if there is one. */
    public StreamSink(OutputStream out, @Nullable String name) {
        this.out = out;
        this.name = name;
    }

    @Override
    public void write(byte[] chunk, int length, long time) throws IOException {
        out.write(chunk, 0, length);
        out.flush();
    }

    @Override
    public void fail(IOException cause) {
        failure = cause;
        if (name != null) {
            StandardError.warn(Text.inert("the trace to " + name + " has ended early: " + cause.getMessage()));
        }
    }

    public boolean hasFailed() {
        return failure != null;
    }

    public void throwIfFailed() throws IOException {
        IOException cause = failure;
        if (cause != null) throw new IOException("The trace ended early: " + cause.getMessage(), cause);
    }
}
