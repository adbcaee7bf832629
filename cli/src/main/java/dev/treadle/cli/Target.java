package dev.treadle.cli;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The {@code PID} of a command that talks to a running program. Whatever goes wrong is a {@link Failure}. */
final class Target {
    static final String PID_HELP = "The process, as treadle ps lists it. Leave it out if there is only one.";

    /** A JVM opens its socket shortly after it starts. Linux gives start times to about a second. */
    private static final Duration START_UP = Duration.ofSeconds(4);
    /** Longer than a full collection of most heaps. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    @Parameters(index = "0", arity = "0..1", paramLabel = "PID", converter = Numbers.Pid.class, description = PID_HELP)
    private @Nullable Long pid;

    @Mixin
    private SocketDirectory directory = new SocketDirectory();

    Target() {}

    /** For a command that parses the id itself. */
    Target(SocketDirectory directory, @Nullable Long pid) {
        this.directory = directory;
        this.pid = pid;
    }

    long pid() {
        if (pid == null) pid = onlyProcess();
        return pid;
    }

    /** Starts a command in the program. */
    Connection connect(String command, Map<String, String> options) {
        long id = pid();
        ProcessHandle process = ProcessHandle.of(id)
                .filter(_ -> id > 0)
                .orElseThrow(() -> new Failure("there is no process " + id + ". See treadle ps."));
        Optional<Endpoint> endpoint = directory.find(id);
        if (endpoint.isEmpty() && !SocketDirectory.mayExamine(process)) {
            throw new Failure(
                    "process " + id + " belongs to " + process.info().user().orElse("another user")
                            + ". Run the command as that user, or on Linux as root.");
        }
        Instant ready = process.info().startInstant().orElse(Instant.EPOCH).plus(START_UP);
        while (endpoint.isEmpty() && process.isAlive() && Instant.now().isBefore(ready)) {
            LockSupport.parkNanos(20_000_000);
            endpoint = directory.find(id);
        }
        try {
            if (endpoint.isPresent()) return Connection.open(endpoint.get(), command, options, PATIENCE);
        } catch (IOException nobodyListens) {
            // The socket is a killed program's, and another process now has its id.
        }
        throw new Failure("process " + id + " has no control socket. It needs Treadle's agent,"
                + " or a call to Diagnostics.openControlSocket().");
    }

    private long onlyProcess() {
        List<Endpoint> found =
                directory.list().stream().filter(Target::mayListen).toList();
        if (found.size() == 1) return found.getFirst().pid();
        if (found.isEmpty()) {
            throw new Failure("found no program that runs on Treadle. Run the command as the program's user, and give"
                    + " --dir if the program sets treadle.control.dir.");
        }
        String ids = found.stream().map(next -> String.valueOf(next.pid())).collect(Collectors.joining(", "));
        throw new Failure(found.size() + " programs run on Treadle, so give a PID: " + ids + ". See treadle ps.");
    }

    private static boolean mayListen(Endpoint endpoint) {
        try {
            Connection.open(endpoint, "ps", Map.of(), PsCommand.PATIENCE).close();
            return true;
        } catch (IOException nobodyListens) {
            return false;
        } catch (Failure doesNotAnswer) {
            return true;
        }
    }
}
