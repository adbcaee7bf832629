package dev.treadle.diagnostics;

import dev.treadle.internal.boot.Bootstrap;
import dev.treadle.internal.trace.Regions;
import dev.treadle.internal.trace.TraceFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;

/**
 * A recording of what every scheduler in this JVM does, as a JFR file for {@code treadle view}.
 *
 * {@snippet :
 * try (var trace = Trace.start(Path.of("app.jfr"))) {
 *     try (var region = Trace.region("checkout")) {
 *         checkout();
 *     }
 * }
 * }
 *
 * <p>Several recordings may be on at once. The file grows by some 15 bytes for each event; a {@link FlightRecorder}
 * keeps only the latest.
 */
public final class Trace implements Closeable {
    private final TraceFile file;

    private Trace(TraceFile file) {
        this.file = file;
    }

    /**
     * Starts to record into a file, which it replaces. If the JVM exits first, the file is completed then. If a write
     * fails, the recording ends with a warning on standard error, and the program goes on.
     *
     * @throws IOException if the file cannot be opened
     */
    public static Trace start(Path file) throws IOException {
        Bootstrap.install();
        return new Trace(TraceFile.start(file));
    }

    /**
     * Begins a named stretch of the calling goroutine's or thread's work, whose time the viewer breaks down. Regions may
     * nest. While nothing records, this does nothing and allocates nothing.
     *
     * @param name one of a few, since regions are summed by name; the first 200 characters are kept
     */
    public static Region region(String name) {
        Objects.requireNonNull(name, "the region's name is null");
        if (!Regions.areRecorded()) return Region.NONE;
        var region = new Region(name, Regions.caller());
        Regions.mark(true, region.owner, name);
        return region;
    }

    /** Tells whether any recording is on, a flight recorder's included. */
    public static boolean isEnabled() {
        return Regions.areRecorded();
    }

    /**
     * Ends the recording and completes the file. A second call does nothing.
     *
     * @throws IOException if a write has failed, now or earlier; what was written before can still be viewed
     */
    @Override
    public void close() throws IOException {
        file.close();
    }

    /** A stretch of work that {@link Trace#region} has begun. */
    public static final class Region implements AutoCloseable {
        private static final Region NONE = new Region("", 0);

        private final String name;
        private long owner;

        private Region(String name, long owner) {
            this.name = name;
            this.owner = owner;
        }

        /** Ends the region. A second call does nothing. */
        @Override
        public void close() {
            if (owner == 0) return;
            Regions.mark(false, owner, name);
            owner = 0;
        }
    }
}
