package dev.treadle.internal.control;

import java.io.IOException;
import java.net.ConnectException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What both ends of the control socket agree on, in {@link java.io.DataOutput}'s encodings.
 *
 * <p>A request is {@link #VERSION}, a command's name, a count and that many pairs of an option's name and value. The
 * reply is an empty {@link #DATA} frame at once, any number of others, then {@link #DONE} or {@link #FAILED}. A client that closes its sending
 * side asks the command to finish early.
 */
public final class Protocol {
    /** "TRD1". */
    public static final int VERSION = 0x54524431;

    /** A length and that many bytes follow. */
    public static final int DATA = 1;

    public static final int DONE = 2;
    /** A message follows. */
    public static final int FAILED = 3;

    public static final int LARGEST_FRAME = 1 << 16;
    private static final String SUFFIX = ".sock";

    static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");

    private Protocol() {}

    /** Returns the directory of one user's sockets. */
    public static Path directory(String base, long userId) {
        return Path.of(base, "treadle-" + userId);
    }

    /** Returns the socket of a process in the caller's own PID namespace. */
    public static Path socket(Path directory, long pid) {
        Path namespaced = namespacedSocket(directory, pid);
        return Files.exists(namespaced) ? namespaced : plainSocket(directory, pid);
    }

    /** Returns the names that a process may have taken, given its id in its own PID namespace. The first that exists is its own. */
    public static List<Path> sockets(Path directory, long innerPid, Path namespace) {
        return List.of(namespacedSocket(directory, innerPid, namespace), plainSocket(directory, innerPid));
    }

    static Path plainSocket(Path directory, long pid) {
        return directory.resolve(pid + SUFFIX);
    }

    /** The name that a process takes when one in another container has the same id, and the plain name. */
    static Path namespacedSocket(Path directory, long pid) {
        return namespacedSocket(directory, pid, Path.of("/proc/self/ns/pid"));
    }

    private static Path namespacedSocket(Path directory, long pid, Path namespace) {
        try {
            return directory.resolve(pid + "." + Files.getAttribute(namespace, "unix:ino") + SUFFIX);
        } catch (IOException | UnsupportedOperationException noNamespaces) {
            return plainSocket(directory, pid);
        }
    }

    /** Returns the live processes that have a socket here, by id. It removes the sockets that killed ones have left. */
    public static List<ProcessHandle> processes(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) return List.of();
        Pattern names = Pattern.compile("([0-9]{1,10})(\\.[0-9]+)?" + Pattern.quote(SUFFIX));
        List<ProcessHandle> live = new ArrayList<>();
        try (DirectoryStream<Path> sockets = Files.newDirectoryStream(directory, "*" + SUFFIX)) {
            for (Path socket : sockets) {
                Matcher name = names.matcher(socket.getFileName().toString());
                if (!name.matches()) continue;
                long pid = Long.parseLong(name.group(1));
                Optional<ProcessHandle> process = ProcessHandle.of(pid);
                if (process.isPresent() && socket.equals(socket(directory, pid))) live.add(process.get());
                else if (isAbandoned(socket)) Files.deleteIfExists(socket);
            }
        }
        live.sort(null);
        return live;
    }

    /** A process in another container may share the directory, under an id that means nothing here. */
    private static boolean isAbandoned(Path socket) {
        try (var _ = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            return false;
        } catch (IOException e) {
            return e instanceof ConnectException;
        }
    }

    /** Refuses a directory that another user could enter, or could have put there. */
    public static void checkPrivate(Path directory, long userId) throws IOException {
        boolean own = Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
                && Files.getAttribute(directory, "unix:uid") instanceof Integer owner
                && Integer.toUnsignedLong(owner) == userId
                && OWNER_ONLY.containsAll(Files.getPosixFilePermissions(directory));
        if (!own) throw new IOException(directory + " must be a directory of this user's with mode 700");
    }
}
