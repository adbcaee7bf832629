package dev.treadle.internal.trace;

import java.io.IOException;

/** Where one recording's chunks go. The recorder calls it under its lock. */
public interface Sink {
    /** Takes a chunk that ends at {@code time}. The array is reused afterwards. */
    void write(byte[] chunk, int length, long time) throws IOException;

    /** Learns that it gets no more, because a write failed or the recorder did. */
    void fail(IOException cause);
}
