package dev.treadle.internal.trace;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Keeps the latest chunks in memory, up to an age and a size. */
public final class RingSink implements Sink {
    private final long mostNanos;
    private final long mostBytes;
    private final Queue<Kept> chunks = new ArrayDeque<>();
    private long bytes;
    private @Nullable IOException failure;

    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    private record Kept(byte[] chunk, long time) {}

    public RingSink(long mostNanos, long mostBytes) {
        this.mostNanos = mostNanos;
        this.mostBytes = mostBytes;
    }

    @Override
    public void write(byte[] chunk, int length, long time) {
        chunks.add(new Kept(Arrays.copyOf(chunk, length), time));
        bytes += length;
        while (!chunks.isEmpty()
                && (bytes > mostBytes || time - chunks.element().time() > mostNanos)) {
            bytes -= chunks.remove().chunk().length;
        }
    }

    @Override
    public void fail(IOException cause) {
        failure = cause;
        chunks.clear();
    }

    List<byte[]> contents() throws IOException {
        if (failure != null) throw new IOException("The flight recorder has stopped: " + failure.getMessage(), failure);
        var copy = new ArrayList<byte[]>();
        for (Kept kept : chunks) copy.add(kept.chunk());
        return copy;
    }
}
