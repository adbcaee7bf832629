package dev.treadle.cli;

import com.sun.security.auth.module.UnixSystem;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.control.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The option that says where the control sockets are, and the search for them. */
final class SocketDirectory {
    private static final long ROOT = 0;

    @Option(names = "--dir", paramLabel = "DIR", description = "The program's treadle.control.dir, if it sets one.")
    private String base = Settings.read().controlDirectory();

    /** Linux tells the user without the module {@code jdk.security.auth}. */
    private static final class User {
        static final long ID =
                ProcessStatus.own().map(ProcessStatus::userId).orElseGet(() -> new UnixSystem().getUid());
    }

    /** Tells whether this user may examine the process: its own, or on Linux any for root. */
    static boolean mayExamine(ProcessHandle process) {
        return ProcessStatus.of(process.pid())
                .map(status -> User.ID == ROOT || User.ID == status.userId())
                .orElseGet(() -> process.info()
                        .user()
                        .equals(ProcessHandle.current().info().user()));
    }

    /** Returns the process's socket, if it has one that this user may use. */
    Optional<Endpoint> find(long pid) {
        return find(ownDirectory(), pid);
    }

    /** Returns the sockets of the other processes, by id. It removes those that this user's killed programs have left. */
    List<Endpoint> list() {
        Path own = ownDirectory();
        try {
            var _ = Protocol.processes(own);
        } catch (IOException e) {
            throw new Failure("cannot list " + own, e);
        }
        return ProcessHandle.allProcesses()
                .filter(process -> !process.equals(ProcessHandle.current()))
                .sorted()
                .flatMap(process -> find(own, process.pid()).stream())
                .toList();
    }

    private Optional<Endpoint> find(Path own, long pid) {
        Path nearby = Protocol.socket(own, pid);
        Optional<Endpoint> plain = Files.exists(nearby) ? Optional.of(new Endpoint.Own(pid, nearby)) : Optional.empty();
        ProcessStatus status = ProcessStatus.of(pid).orElse(null);
        if (status == null) return plain;
        if (plain.isPresent() && status.userId() == User.ID && status.innerPid() == pid) return plain;
        if (status.userId() != User.ID && User.ID != ROOT) return Optional.empty();
        // A container's root may lack the right to follow /proc/PID/root, and then has only its own view of the files.
        Path theirs = Protocol.directory(base, status.userId());
        Path seen = Files.isDirectory(status.resolve(Path.of("/"))) ? status.resolve(theirs) : theirs;
        return Protocol.sockets(seen, status.innerPid(), status.pidNamespace()).stream()
                .filter(socket -> Files.exists(socket, LinkOption.NOFOLLOW_LINKS))
                .findFirst()
                .map(socket -> new Endpoint.Foreign(pid, socket, status.userId()));
    }

    /** Returns this user's directory of sockets, which need not exist. */
    private Path ownDirectory() {
        Path directory = Protocol.directory(base, User.ID);
        try {
            if (Files.exists(directory, LinkOption.NOFOLLOW_LINKS)) Protocol.checkPrivate(directory, User.ID);
        } catch (IOException e) {
            throw new Failure("cannot trust the control sockets", e);
        }
        return directory;
    }
}
