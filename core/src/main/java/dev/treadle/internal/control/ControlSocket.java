package dev.treadle.internal.control;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.ThisProcess;
import dev.treadle.internal.sched.ServiceThread;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The Unix-domain socket through which {@code treadle}'s commands reach this JVM. Only its user can open it. */
public final class ControlSocket {
    private static final int MOST_SESSIONS = 32;
    private static final long RETRY_NANOS = 100_000_000;

    // Guarded by the class's monitor.
    private static @Nullable ControlSocket open;
    private static boolean closesAtExit;

    private final Path path;
    private final ServerSocketChannel server;
    private final Set<SocketChannel> sessions = ConcurrentHashMap.newKeySet();

    private ControlSocket(Path path) throws IOException {
        this.path = path;
        this.server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    }

    /** Opens it, unless it is open or the JVM is exiting. Returns its path. */
    public static synchronized Path open() throws IOException {
        if (open != null) return open.path;
        long userId = ThisProcess.userId();
        Path directory = directory();
        Path path = Protocol.socket(directory, ProcessHandle.current().pid());
        // A thread in a native accept would also hold up the exit for 300 ms.
        closesAtExit = closesAtExit || ThisProcess.atExit(ControlSocket::close);
        if (!closesAtExit) return path;
        try {
            Files.createDirectory(directory, PosixFilePermissions.asFileAttribute(Protocol.OWNER_ONLY));
        } catch (FileAlreadyExistsException e) {
            // It is checked next.
        }
        Protocol.checkPrivate(directory, userId);
        Files.deleteIfExists(path); // Left by a killed process that had this id.
        var socket = new ControlSocket(path);
        try {
            socket.server.bind(UnixDomainSocketAddress.of(path));
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------"));
            ServiceThread.start("treadle-control", socket::accept);
            open = socket;
        } finally {
            if (open == null) socket.shut();
        }
        return path;
    }

    /** Returns the directory of this user's sockets. */
    public static Path directory() {
        return Protocol.directory(Settings.read().controlDirectory(), ThisProcess.userId());
    }

    /** Closes it, and ends the commands in progress. */
    public static synchronized void close() {
        if (open != null) open.shut();
        open = null;
    }

    private void shut() {
        var _ = path.toFile().delete();
        closeQuietly(server);
        sessions.forEach(ControlSocket::closeQuietly);
    }

    private void accept() {
        while (server.isOpen()) {
            SocketChannel channel = null;
            try {
                Thread.interrupted(); // It would close the socket.
                channel = server.accept();
                admit(channel);
            } catch (IOException | OutOfMemoryError e) {
                if (channel != null) end(channel);
                else if (server.isOpen()) LockSupport.parkNanos(RETRY_NANOS); // Out of descriptors, say.
            }
        }
    }

    private void admit(SocketChannel channel) throws IOException {
        if (sessions.size() >= MOST_SESSIONS) {
            new Session(channel).refuse("it is serving " + MOST_SESSIONS + " commands already");
            end(channel);
            return;
        }
        sessions.add(channel);
        ServiceThread.start("treadle-command", () -> {
            try {
                new Session(channel).serve();
            } catch (IOException | OutOfMemoryError e) {
                // The client has gone, or learns of it when the connection closes.
            } finally {
                end(channel);
            }
        });
    }

    private void end(SocketChannel channel) {
        sessions.remove(channel);
        closeQuietly(channel);
    }

    private static void closeQuietly(Closeable channel) {
        try {
            channel.close();
        } catch (IOException e) {
            // The descriptor is released all the same.
        }
    }
}
