package dev.treadle.internal.trace;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.os.ServiceThread;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** A recording that goes to a stream, and is completed when the JVM exits if not before. */
public final class TraceFile implements Closeable {
    /** A reader that has stopped reading must not keep the JVM from exiting. */
    private static final Duration PATIENCE_AT_EXIT = Duration.ofSeconds(10);

    private static final AtomicBoolean SETTING_OBEYED = new AtomicBoolean();

    private final OutputStream out;
    private final StreamSink sink;
    private final Thread hook = new Thread(ServiceThread.GROUP, this::closeAtExit, "treadle-trace-exit", 0, false);
    private final AtomicBoolean closed = new AtomicBoolean();

    private TraceFile(OutputStream out, StreamSink sink) {
        this.out = out;
        this.sink = sink;
    }

    /** Replaces the file. It uses no channel, which an interrupt of the caller would close. */
    public static TraceFile start(Path file) throws IOException {
        var _ = Tracing.recorder(); // An unsupported JVM fails before the file is touched.
        var out = new FileOutputStream(file.toFile());
        return start(out, new StreamSink(out, file.toString()));
    }

    public static TraceFile start(OutputStream out) throws IOException {
        return start(out, new StreamSink(out, null));
    }

    private static TraceFile start(OutputStream out, StreamSink sink) throws IOException {
        var trace = new TraceFile(out, sink);
        try {
            Runtime.getRuntime().addShutdownHook(trace.hook);
        } catch (IllegalStateException exiting) {
            // The caller's own close() completes it.
        }
        Tracing.recorder().start(sink, true);
        return trace;
    }

    /** Starts the recording of {@code treadle.trace}, once for the JVM. */
    public static void startForSetting(String file) {
        if (SETTING_OBEYED.getAndSet(true)) return;
        try {
            start(Path.of(
                    file.replace("%p", Long.toString(ProcessHandle.current().pid()))));
        } catch (IOException e) {
            SETTING_OBEYED.set(false);
            throw new IllegalArgumentException(
                    "Cannot write the trace " + Text.inert(String.valueOf(e.getMessage())), e);
        }
    }

    public boolean hasFailed() {
        return sink.hasFailed();
    }

    @Override
    public void close() throws IOException {
        Tracing.recorder().complete(sink); // A second caller waits here for the first.
        if (closed.getAndSet(true)) return;
        try (out) {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The hook finds nothing left to do.
        }
        sink.throwIfFailed();
    }

    private void closeAtExit() {
        try {
            Thread closing = ServiceThread.start(
                    "treadle-trace-end", () -> Tracing.recorder().complete(sink));
            if (!closing.join(PATIENCE_AT_EXIT))
                StandardError.warn("exiting without the end of a trace, whose output blocks.");
        } catch (InterruptedException e) {
            // Someone wants the JVM gone now.
        }
    }
}
