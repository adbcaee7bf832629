package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandles.Lookup;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.spi.SelectorProvider;

/** What Treadle's own system calls on sockets need from the JDK's. */
public final class JdkSockets {
    private JdkSockets() {}

    /** Returns the size of {@code struct epoll_event}, which is packed on x86 alone, as the JDK's C compiler knew it. */
    public static int epollEventBytes() {
        return epollConstant("SIZEOF_EPOLLEVENT");
    }

    public static int epollDataOffset() {
        return epollConstant("OFFSETOF_FD");
    }

    private static int epollConstant(String name) {
        try {
            return VirtualThreads.constant(JavaBase.load("sun.nio.ch.EPoll"), name);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Wraps a Unix-domain socket that listens already. */
    public static ServerSocketChannel serverChannel(int descriptor) throws IOException {
        try {
            var file = (FileDescriptor) JavaBase.lookupIn(FileDescriptor.class)
                    .findConstructor(FileDescriptor.class, methodType(void.class, int.class))
                    .invokeExact(descriptor);
            Class<?> type = JavaBase.load("sun.nio.ch.ServerSocketChannelImpl");
            Lookup lookup = JavaBase.lookupIn(type);
            var shape = methodType(
                    void.class, SelectorProvider.class, ProtocolFamily.class, FileDescriptor.class, boolean.class);
            return (ServerSocketChannel) lookup.findConstructor(type, shape)
                    .invoke(SelectorProvider.provider(), StandardProtocolFamily.UNIX, file, true);
        } catch (IOException | OutOfMemoryError e) {
            throw e;
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }
}
