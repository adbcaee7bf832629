package dev.treadle.cli;

import dev.treadle.internal.control.Protocol;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The {@code PID} of a command that talks to a running program. Whatever goes wrong is a {@link Failure}. */
final class Target {
    /** A JVM opens its socket shortly after it starts. Linux gives start times to about a second. */
    private static final Duration START_UP = Duration.ofSeconds(4);
    /** Longer than a full collection of most heaps. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    @Parameters(index = "0", paramLabel = "PID", description = "The process, as treadle ps lists it.")
    private long pid;

    @Mixin
    private SocketDirectory directory = new SocketDirectory();

    long pid() {
        return pid;
    }

    /** Runs a command in the program, and copies its output as it comes. */
    void call(String command, Map<String, String> options, OutputStream out) {
        try (Connection connection = connect(command, options)) {
            connection.copyTo(out);
        }
    }

    /** Starts a command in the program. */
    Connection connect(String command, Map<String, String> options) {
        ProcessHandle process = ProcessHandle.of(pid)
                .filter(_ -> pid > 0)
                .orElseThrow(() -> new Failure("there is no process " + pid + ". See treadle ps."));
        Path socket = Protocol.socket(directory.path(), pid);
        Optional<String> owner = process.info().user();
        if (!Files.exists(socket)
                && !owner.equals(ProcessHandle.current().info().user())) {
            throw new Failure("process " + pid + " belongs to " + owner.orElse("another user")
                    + ". Run the command as that user.");
        }
        Instant ready = process.info().startInstant().orElse(Instant.EPOCH).plus(START_UP);
        while (!Files.exists(socket) && process.isAlive() && Instant.now().isBefore(ready)) {
            LockSupport.parkNanos(20_000_000);
        }
        try {
            return Connection.open(pid, socket, command, options, PATIENCE);
        } catch (IOException e) {
            throw new Failure("process " + pid + " has no control socket. It needs Treadle's agent,"
                    + " or a call to Diagnostics.openControlSocket().");
        }
    }
}
