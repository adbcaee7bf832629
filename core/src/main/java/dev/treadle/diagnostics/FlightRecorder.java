package dev.treadle.diagnostics;

import dev.treadle.internal.boot.Bootstrap;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.trace.RingSink;
import dev.treadle.internal.trace.Tracing;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Keeps the last seconds of a {@link Trace} on the heap, to be saved once something has gone wrong.
 *
 * {@snippet :
 * var recorder = FlightRecorder.start(Duration.ofSeconds(5), 32 << 20);
 * if (took.toMillis() > 500) recorder.save(Path.of("slow.jfr"));
 * }
 */
public final class FlightRecorder implements AutoCloseable {
    private static final long LEAST_BYTES = 1 << 20;

    private final RingSink ring;

    private FlightRecorder(RingSink ring) {
        this.ring = ring;
    }

    /**
     * Starts to record.
     *
     * @param window how far back to keep events; it keeps up to a second more
     * @param maxBytes the most memory for them, which wins over the window; from 1 MiB to half of the heap
     * @throws IllegalArgumentException if the window is not positive, or the size is out of range
     */
    public static FlightRecorder start(Duration window, long maxBytes) {
        if (!window.isPositive()) throw new IllegalArgumentException("The window must be positive, not " + window);
        long most = Runtime.getRuntime().maxMemory() / 2;
        if (maxBytes < LEAST_BYTES || maxBytes > most) {
            throw new IllegalArgumentException(
                    "maxBytes must be from " + LEAST_BYTES + " to " + most + " (half of the heap), not " + maxBytes);
        }
        var ring = new RingSink(Clock.nanos(window), maxBytes);
        Bootstrap.install();
        Tracing.recorder().start(ring, false);
        return new FlightRecorder(ring);
    }

    /**
     * Writes what it holds, and the state of each live goroutine, to a file that it replaces. Recording goes on. Any
     * thread may call this.
     *
     * @throws IllegalStateException if it is closed
     */
    public void save(Path file) throws IOException {
        List<byte[]> chunks = Tracing.recorder().save(ring);
        // A stream, since an interrupt would close a file channel, and a slow request may well have been interrupted.
        try (var out = new FileOutputStream(file.toFile())) {
            for (byte[] chunk : chunks) out.write(chunk);
        }
    }

    /** Stops recording. A second call does nothing. */
    @Override
    public void close() {
        Tracing.recorder().abandon(ring);
    }
}
