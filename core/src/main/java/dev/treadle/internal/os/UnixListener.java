package dev.treadle.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkProperties;
import dev.treadle.internal.jdk.JdkSockets;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A Unix-domain socket on Linux that listens through the C library, and becomes a channel only when its first client comes.
 * Opening a channel initializes the JDK's networking and security, which then ignore the properties that a program sets.
 */
public final class UnixListener {
    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int SOCK_DGRAM = 2;
    private static final int CLOEXEC = 0x80000;
    private static final int SHUT_RDWR = 2;
    private static final int LOCK_EX_NB = 2 | 4;
    private static final int ENOENT = 2;
    private static final int ECONNREFUSED = 111;
    private static final short POLLIN = 1;
    private static final int BACKLOG = 50;

    // struct sockaddr_un: the family, then the path.
    private static final int PATH_OFFSET = 2;
    private static final int ADDRESS_BYTES = 110;

    private static final int LOCK_ATTEMPTS = 1000;
    private static final long PAUSE_NANOS = 1_000_000;

    /** One shape for every call, since each shape is slow to link. A function ignores the registers it does not need. */
    private static final FunctionDescriptor SHAPE = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG);

    private final int descriptor;

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private boolean polling;

    @GuardedBy("this")
    private @Nullable ServerSocketChannel channel;

    private UnixListener(int descriptor) {
        this.descriptor = descriptor;
    }

    /** {@link ProcessHandle} would initialize the JDK's reaper of processes. */
    public static long processId() {
        return call("getpid", 0, 0, 0);
    }

    /** Listens at the first of the paths, all in one directory, where no other socket does. It replaces a stale file. */
    public static Bound bindFirstFree(Path... paths) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            int lock = lock(arena, paths[0].resolveSibling("."));
            try {
                for (Path path : paths) {
                    MemorySegment address = address(arena, path);
                    if (path.toFile().exists() && isInUse(arena, address)) continue;
                    var _ = path.toFile().delete();
                    return new Bound(path, listen(address, path));
                }
                throw new IOException("another process listens at " + paths[paths.length - 1]);
            } finally {
                if (lock >= 0) call("close", lock, 0, 0);
            }
        }
    }

    /** A listener, and the path that it got. */
    public record Bound(Path path, UnixListener listener) {}

    /** Returns the channel, once a client has come. Only one thread may call it. */
    public ServerSocketChannel awaitChannel() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = arena.allocate(JAVA_INT, 2); // struct pollfd
            request.set(JAVA_INT, 0, descriptor);
            request.set(JAVA_SHORT, Integer.BYTES, POLLIN);
            synchronized (this) {
                if (closed) throw new ClosedChannelException();
                if (channel != null) return channel;
                polling = true;
            }
            try {
                while (call("poll", request.address(), 1, -1) < 0)
                    LockSupport.parkNanos(PAUSE_NANOS); // Interrupted by a signal.
            } finally {
                endPolling();
            }
        }
        synchronized (this) {
            if (closed) throw new ClosedChannelException();
            channel = JdkSockets.serverChannel(descriptor);
            return channel;
        }
    }

    public synchronized void close() throws IOException {
        if (closed) return;
        closed = true;
        if (channel != null) channel.close();
        else if (polling) call("shutdown", descriptor, SHUT_RDWR, 0); // Wakes that thread, which closes it.
        else call("close", descriptor, 0, 0);
    }

    private synchronized void endPolling() {
        polling = false;
        if (closed) call("close", descriptor, 0, 0);
    }

    private static UnixListener listen(MemorySegment address, Path path) throws IOException {
        int socket = call("socket", AF_UNIX, SOCK_STREAM | CLOEXEC, 0);
        if (socket < 0) throw new IOException("the system gave no socket");
        if (call("bind", socket, address.address(), ADDRESS_BYTES) == 0 && call("listen", socket, BACKLOG, 0) == 0) {
            return new UnixListener(socket);
        }
        call("close", socket, 0, 0);
        throw new IOException("cannot listen at " + path);
    }

    /**
     * Keeps two processes from both replacing a stale file, and returns the descriptor to close. It goes on without the lock
     * after a second, since the holder may have been stopped.
     */
    private static int lock(Arena arena, Path directory) {
        int opened = call("open", cString(arena, directory).address(), CLOEXEC, 0);
        for (int i = 0; opened >= 0 && i < LOCK_ATTEMPTS && call("flock", opened, LOCK_EX_NB, 0) != 0; i++) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
        return opened;
    }

    /** Asks with the wrong type of socket, which a listener never notices. Only a stale file refuses the connection. */
    private static boolean isInUse(Arena arena, MemorySegment address) {
        StructLayout layout = Linker.Option.captureStateLayout();
        MemorySegment state = arena.allocate(layout);
        int socket = call("socket", AF_UNIX, SOCK_DGRAM | CLOEXEC, 0);
        try {
            int result = (int) Libc.function("connect", SHAPE, Linker.Option.captureCallState("errno"))
                    .invokeExact(state, (long) socket, address.address(), (long) ADDRESS_BYTES);
            int error = state.get(JAVA_INT, layout.byteOffset(PathElement.groupElement("errno")));
            return result == 0 || (error != ECONNREFUSED && error != ENOENT);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        } finally {
            if (socket >= 0) call("close", socket, 0, 0);
        }
    }

    private static MemorySegment address(Arena arena, Path path) throws IOException {
        MemorySegment name = cString(arena, path);
        if (name.byteSize() > ADDRESS_BYTES - PATH_OFFSET) throw new IOException(path + " is too long for a socket");
        MemorySegment address = arena.allocate(ADDRESS_BYTES, Short.BYTES);
        address.set(JAVA_SHORT, 0, (short) AF_UNIX);
        address.asSlice(PATH_OFFSET).copyFrom(name);
        return address;
    }

    private static MemorySegment cString(Arena arena, Path path) {
        byte[] name = path.toString().getBytes(JdkProperties.fileNameCharset());
        return arena.allocate(name.length + 1L).copyFrom(MemorySegment.ofArray(name));
    }

    private static int call(String function, long first, long second, long third) {
        try {
            return (int) Libc.function(function, SHAPE).invokeExact(first, second, third);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
