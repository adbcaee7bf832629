package dev.treadle.internal.control;

import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.trace.TraceFile;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Sends the client a recording as it is made. All recordings share one recorder, which a client that has stopped reading
 * must not hold up. So another thread writes to the socket, and the recorder gives up on a write that takes too long.
 */
final class TraceCommand extends OutputStream {
    private static final int PATIENCE_SECONDS = 5;

    private final OutputStream client;
    private final ExecutorService sender = Executors.newFixedThreadPool(
            1, Thread.ofPlatform().name("treadle-trace-sender").daemon().factory());

    private TraceCommand(OutputStream client) {
        this.client = client;
    }

    static void run(Request request) throws IOException {
        try (TraceFile trace = TraceFile.start(new TraceCommand(request.out()))) {
            long end = Clock.after(TimeUnit.MILLISECONDS.toNanos(request.number("millis", 0)));
            for (long left = end - Clock.now(); left > 0 && !trace.hasFailed(); left = end - Clock.now()) {
                if (!request.pause(Duration.ofNanos(Math.min(left, TimeUnit.SECONDS.toNanos(1))))) return;
            }
        }
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        byte[] copy = Arrays.copyOfRange(bytes, offset, offset + length);
        Future<Integer> sent = sender.submit(() -> send(copy));
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        boolean interrupted = false; // The caller may be a thread of the program's, which is saving another recording.
        try {
            while (true) {
                try {
                    sent.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                    return;
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException("its reader has gone, or took nothing for " + PATIENCE_SECONDS + " s", e);
        } finally {
            if (interrupted) Thread.currentThread().interrupt();
        }
    }

    /** Waits for a late write, which must not mix with the reply that follows. */
    @Override
    public void close() {
        sender.close();
    }

    private int send(byte[] chunk) throws IOException {
        client.write(chunk);
        client.flush();
        return chunk.length;
    }
}
