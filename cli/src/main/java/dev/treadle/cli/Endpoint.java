package dev.treadle.cli;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.UndeclaredThrowableException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** The control socket of one process. */
sealed interface Endpoint {
    long pid();

    SocketChannel connect() throws IOException;

    /** One in this user's private directory, which nobody else can change. */
    record Own(long pid, Path socket) implements Endpoint {
        @Override
        public SocketChannel connect() throws IOException {
            return SocketChannel.open(UnixDomainSocketAddress.of(socket));
        }
    }

    /**
     * One in another user's directory, or among another container's files. Its owner can swap any part of the path at any
     * moment, say for a link to a socket that only root may use. So the file is opened once, without connecting, and both the
     * check and the connection go through that descriptor.
     */
    record Foreign(long pid, Path socket, long userId) implements Endpoint {
        /** Linux's {@code O_PATH | O_CLOEXEC}. */
        private static final int ONLY_LOCATE = 0x200000 | 0x80000;

        private static final int TYPE_MASK = 0xF000;
        private static final int SOCKET_TYPE = 0xC000;

        @Override
        public SocketChannel connect() throws IOException {
            int descriptor = Libc.open(socket, ONLY_LOCATE);
            if (descriptor < 0) throw new NoSuchFileException(socket.toString());
            try {
                Path pinned = Path.of("/proc/self/fd/" + descriptor);
                boolean theirs = Files.getAttribute(pinned, "unix:uid") instanceof Integer owner
                        && Integer.toUnsignedLong(owner) == userId
                        && Files.getAttribute(pinned, "unix:mode") instanceof Integer mode
                        && (mode & TYPE_MASK) == SOCKET_TYPE;
                if (!theirs)
                    throw new Failure(socket + " is not a socket of the user that process " + pid + " runs as.");
                return SocketChannel.open(UnixDomainSocketAddress.of(pinned));
            } finally {
                Libc.close(descriptor);
            }
        }
    }

    /** The JDK cannot open a socket's file. Linking is slow, so this loads only for a foreign socket. */
    @SuppressWarnings("restricted")
    final class Libc {
        private static final MethodHandle OPEN =
                link("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), Linker.Option.firstVariadicArg(2));
        private static final MethodHandle CLOSE = link("close", FunctionDescriptor.ofVoid(JAVA_INT));

        private Libc() {}

        private static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
            Linker linker = Linker.nativeLinker();
            return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
        }

        private static int open(Path file, int flags) {
            try (Arena arena = Arena.ofConfined()) {
                return (int) OPEN.invokeExact(arena.allocateFrom(file.toString()), flags);
            } catch (Throwable e) {
                throw new UndeclaredThrowableException(e);
            }
        }

        private static void close(int descriptor) {
            try {
                CLOSE.invokeExact(descriptor);
            } catch (Throwable e) {
                throw new UndeclaredThrowableException(e);
            }
        }
    }
}
