package dev.treadle.internal.control;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.ThisProcess;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.os.ServiceThread;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystems;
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

    @GuardedBy("ControlSocket.class")
    private static @Nullable ControlSocket open;

    @GuardedBy("ControlSocket.class")
    private static boolean closesAtExit;

    private final Listener listener;
    private final Set<SocketChannel> sessions = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    private ControlSocket(Listener listener) {
        this.listener = listener;
    }

    /** Tells whether this system has the permissions that keep other users out. */
    static boolean isSupported() {
        return FileSystems.getDefault().supportedFileAttributeViews().contains("unix");
    }

    /** Opens it, unless it is open or the JVM is exiting. Returns its path. */
    public static synchronized Path open() throws IOException {
        if (open != null) return open.listener.path();
        if (!isSupported()) throw new IOException("the control socket needs POSIX file permissions");
        long userId = ThisProcess.userId();
        Path directory = directory();
        // A thread in a native accept would also hold up the exit for 300 ms.
        closesAtExit = closesAtExit || ThisProcess.atExit(ControlSocket::close);
        if (!closesAtExit)
            return Protocol.plainSocket(directory, ProcessHandle.current().pid());
        try {
            Files.createDirectory(directory, PosixFilePermissions.asFileAttribute(Protocol.OWNER_ONLY));
        } catch (FileAlreadyExistsException e) {
            // It is checked next.
        }
        Protocol.checkPrivate(directory, userId);
        var socket = new ControlSocket(Listener.bind(directory));
        try {
            Files.setPosixFilePermissions(socket.listener.path(), PosixFilePermissions.fromString("rw-------"));
            ServiceThread.start("treadle-control", socket::accept);
            open = socket;
        } finally {
            if (open == null) socket.shut();
        }
        return socket.listener.path();
    }

    /** Returns the directory of this user's sockets. */
    public static Path directory() {
        return Protocol.directory(Settings.readProperties().controlDirectory(), ThisProcess.userId());
    }

    /** Closes it, and ends the commands in progress. */
    public static synchronized void close() {
        if (open != null) open.shut();
        open = null;
    }

    private void shut() {
        closed = true;
        var _ = listener.path().toFile().delete();
        closeQuietly(listener);
        sessions.forEach(ControlSocket::closeQuietly);
    }

    private void accept() {
        while (!closed) {
            SocketChannel channel = null;
            try {
                Thread.interrupted(); // It would close the socket.
                channel = listener.accept();
                admit(channel);
            } catch (IOException | OutOfMemoryError e) {
                if (channel != null) end(channel);
                else if (!closed) LockSupport.parkNanos(RETRY_NANOS); // Out of descriptors, say.
            } catch (UnsupportedJvmException e) {
                Capability.CONTROL_SOCKET.warnLeftOut(e);
                close();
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
