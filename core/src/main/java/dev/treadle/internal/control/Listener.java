package dev.treadle.internal.control;

import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.os.UnixListener;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** This process's listening socket. */
sealed interface Listener extends Closeable {
    /** Tells whether {@link Linux} serves. The first call links native code, which is slow. */
    static boolean isNative() {
        try {
            return "Linux".equals(System.getProperty("os.name")) && UnixListener.processId() > 0;
        } catch (UnsupportedJvmException noNativeCalls) {
            return false;
        }
    }

    static Listener bind(Path directory) throws IOException {
        if (!isNative()) return Portable.bind(directory);
        long pid = UnixListener.processId();
        UnixListener.Bound bound = UnixListener.bindFirstFree(
                Protocol.plainSocket(directory, pid), Protocol.namespacedSocket(directory, pid));
        return new Linux(bound.path(), bound.listener());
    }

    Path path();

    SocketChannel accept() throws IOException;

    /** Leaves the JDK's networking uninitialized until the first command. */
    record Linux(Path path, UnixListener socket) implements Listener {
        @Override
        public SocketChannel accept() throws IOException {
            return socket.awaitChannel().accept();
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }

    record Portable(Path path, ServerSocketChannel server) implements Listener {
        static Portable bind(Path directory) throws IOException {
            Path path = Protocol.plainSocket(directory, ProcessHandle.current().pid());
            Files.deleteIfExists(path); // Left by a killed process that had this id.
            ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
            try {
                return new Portable(path, server.bind(UnixDomainSocketAddress.of(path)));
            } catch (IOException | RuntimeException e) {
                server.close();
                throw e;
            }
        }

        @Override
        public SocketChannel accept() throws IOException {
            return server.accept();
        }

        @Override
        public void close() throws IOException {
            server.close();
        }
    }
}
