package dev.treadle.internal.diag.profile;

import java.io.IOException;
import java.io.OutputStream;

/** Records a profile that covers a period, from its creation until it is closed. */
public interface Profiler extends AutoCloseable {
    /** Writes what it has so far as gzipped pprof, also after it is closed. The stream stays open. */
    void writeTo(OutputStream out) throws IOException;

    /** Stops recording. A second call does nothing. */
    @Override
    void close();
}
