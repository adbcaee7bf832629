package dev.treadle.parity;

import dev.treadle.testing.Await;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.concurrent.FutureTask;

/** What the program counted on having, or on not mattering. */
final class Resources {
    private Resources() {}

    /** Has several reads wait at once, and prints what they get. */
    private static void readSockets() throws Exception {
        int count = 4;
        var sockets = new ArrayList<Socket>();
        var reads = new ArrayList<FutureTask<Integer>>();
        try (var server = new ServerSocket(0, count, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < count; i++) {
                var client = new Socket(server.getInetAddress(), server.getLocalPort());
                sockets.add(server.accept());
                var read = new FutureTask<>(() -> client.getInputStream().read());
                reads.add(read);
                Thread reader = Thread.startVirtualThread(read);
                Await.until(() -> reader.getState() == Thread.State.WAITING || read.isDone());
            }
            for (int i = 0; i < count; i++) sockets.get(i).getOutputStream().write(i);
            for (FutureTask<Integer> read : reads) IO.println("read " + read.get());
        }
    }

    @Same("-XX:MaxDirectMemorySize=1m")
    static final class DirectMemoryIsFull {
        static void main() throws Exception {
            ByteBuffer all = ByteBuffer.allocateDirect(1 << 20);
            try {
                readSockets();
            } finally {
                Reference.reachabilityFence(all);
            }
        }
    }

    @Same
    static final class DirectMemoryIsUnused {
        static void main() throws Exception {
            readSockets();
            for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
                IO.println(pool.getName() + " " + pool.getTotalCapacity());
            }
        }
    }

    @Same(value = "-Dos.arch=x86_64", onlyOn = "amd64")
    static final class ArchitectureIsSpeltOtherwise {
        static void main() throws Exception {
            readSockets();
        }
    }
}
