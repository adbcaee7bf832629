package dev.treadle.cli.trace;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/** Finds how much of a file is whole JFR chunks. The JDK's reader refuses, or waits for, any that is not. */
final class Chunks {
    private static final byte[] MAGIC = {'F', 'L', 'R', 0};
    private static final int HEADER_BYTES = 68;
    private static final int SIZE = 8;
    private static final int METADATA = 24;
    private static final int UNFINISHED = 64;

    private Chunks() {}

    /** Returns the length of the whole chunks, which is not 0. */
    static long wholeBytes(FileChannel file) throws IOException {
        long size = file.size();
        if (size == 0) throw new UnreadableTraceException("it is empty");
        var header = ByteBuffer.allocate(HEADER_BYTES);
        long at = 0;
        while (at < size) {
            int read = file.read(header.clear(), at);
            int compared = Math.min(read, MAGIC.length);
            if (!Arrays.equals(header.array(), 0, compared, MAGIC, 0, compared)) {
                if (at == 0) throw new UnreadableTraceException("it is not a JFR file, and so not a trace");
                break;
            }
            long length = header.getLong(SIZE);
            boolean finished = header.get(UNFINISHED) == 0 && header.getLong(METADATA) > 0;
            if (read < HEADER_BYTES || !finished || length <= HEADER_BYTES || length > size - at) break;
            at += length;
        }
        if (at == 0)
            throw new UnreadableTraceException("it is truncated within its first chunk, so nothing in it is whole");
        return at;
    }
}
