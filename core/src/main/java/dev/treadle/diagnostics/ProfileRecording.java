package dev.treadle.diagnostics;

import dev.treadle.internal.diag.profile.Profiler;
import java.io.IOException;
import java.io.OutputStream;

/** A CPU, wall-clock, block or mutex profile, which records until it is closed. */
public final class ProfileRecording implements Registration {
    private final Profiler profiler;

    ProfileRecording(Profiler profiler) {
        this.profiler = profiler;
    }

    /** Writes what it has so far as gzipped pprof, also after it is closed. The stream stays open. */
    public void writeTo(OutputStream out) throws IOException {
        profiler.writeTo(out);
    }

    @Override
    public void close() {
        profiler.close();
    }
}
