package dev.treadle.cli;

import dev.treadle.internal.control.Protocol;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One command in progress in another JVM. */
final class Connection implements AutoCloseable {
    private final long pid;
    private final SocketChannel channel;
    private final DataInputStream in;
    private @Nullable InertOutput filter;

    private Connection(long pid, SocketChannel channel) {
        this.pid = pid;
        this.channel = channel;
        this.in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel)));
    }

    /** Gives up on a process that has not taken the command within {@code patience}. */
    static Connection open(Endpoint endpoint, String command, Map<String, String> options, Duration patience)
            throws IOException {
        var bytes = new ByteArrayOutputStream();
        var request = new DataOutputStream(bytes);
        request.writeInt(Protocol.VERSION);
        request.writeUTF(command);
        request.writeInt(options.size());
        for (Map.Entry<String, String> option : options.entrySet()) {
            request.writeUTF(option.getKey());
            request.writeUTF(option.getValue());
        }
        var connection = new Connection(endpoint.pid(), endpoint.connect());
        try {
            bytes.writeTo(Channels.newOutputStream(connection.channel));
        } catch (IOException refused) {
            // The reply, or the lack of one, says why.
        }
        connection.awaitReceipt(patience);
        return connection;
    }

    private void awaitReceipt(Duration patience) {
        var receipt = new CompletableFuture<Boolean>();
        var _ = receipt.completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
                .thenAccept(inTime -> {
                    if (!inTime) close();
                });
        try {
            var _ = next();
        } catch (Failure e) {
            close();
            if (!receipt.isDone()) throw e;
        }
        if (!receipt.complete(true)) {
            throw new Failure("process " + pid + " has not answered in " + patience.toSeconds() + " s. Is it stopped?");
        }
    }

    /** Says that the output is text, in which no control character may reach the terminal. */
    void expectText() {
        filter = new InertOutput();
    }

    /** Copies the output as it comes, and shows progress until it begins. */
    void copyTo(OutputStream out, ProgressLine progress) {
        byte[] first;
        try (progress) {
            first = next();
        }
        copy(first, out);
    }

    /** Copies the output as it comes, to its end. */
    void copyTo(OutputStream out) {
        copy(next(), out);
    }

    private void copy(byte @Nullable [] first, OutputStream out) {
        try {
            for (byte[] part = first; part != null; part = next()) {
                out.write(part);
                out.flush();
            }
        } catch (IOException e) {
            throw new Failure("cannot write the output", e);
        }
    }

    /** Returns the next part of the output, or null at its end. */
    byte @Nullable [] next() {
        try {
            int kind = in.readByte();
            if (kind == Protocol.DONE) return null;
            if (kind == Protocol.FAILED) throw new Failure("process " + pid + " answers: " + in.readUTF());
            int length = in.readInt();
            if (kind != Protocol.DATA || length < 0 || length > Protocol.LARGEST_FRAME) {
                throw new Failure("process " + pid + " does not speak this version of Treadle's protocol.");
            }
            byte[] part = new byte[length];
            in.readFully(part);
            if (filter != null) filter.clean(part);
            return part;
        } catch (IOException e) {
            throw new Failure("process " + pid + " exited, or closed its socket, before it had answered in full.");
        }
    }

    /** Asks the command to finish early. Its remaining output still comes. Any thread may call this. */
    void finish() {
        try {
            channel.shutdownOutput();
        } catch (IOException over) {
            // It has finished.
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            // The descriptor is released all the same.
        }
    }
}
