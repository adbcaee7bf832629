package dev.treadle.diagnostics;

import dev.treadle.internal.diag.profile.ContentionProfiler;
import java.io.IOException;
import java.io.OutputStream;

/** A block or a mutex profile, which records the waits that begin and end before it is closed. */
public final class ProfileRecording implements Registration {
    private final ContentionProfiler contention;

    ProfileRecording(ContentionProfiler contention) {
        this.contention = contention;
    }

    /** Writes what it has so far as gzipped pprof, also after it is closed. The stream stays open. */
    public void writeTo(OutputStream out) throws IOException {
        contention.writeTo(out);
    }

    @Override
    public void close() {
        contention.close();
    }
}
