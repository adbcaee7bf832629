package dev.treadle.net;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Scheduler;
import dev.treadle.testing.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** N1 under the agent, where a {@code Socket} is armed once for all its reads. */
@EnabledOnOs(OS.LINUX)
class KnownSocketsIT {
    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void noReadIsLeftWaiting(int processors) throws Exception {
        var result = ChildJvm.agent().flags("-Dtreadle.maxProcs=" + processors).run(Exchanges.class);
        assertThat(result.successfulOut().lines()).containsExactly("armed for edges: true", "done");
    }

    static final class Exchanges {
        private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

        static void main() throws IOException {
            try (var listener = new ServerSocket(0, 8, LOOPBACK);
                    var other = Scheduler.builder().maxProcs(1).build()) {
                Go.run(() -> {
                    reportArming(listener);
                    // Each connection gets the number of the last, and every third is a channel, which is not known.
                    for (int i = 0; i < 600; i++) converse(listener, i % 3 == 0, 5, other);
                    converse(listener, false, 20_000, other);
                });
            }
            IO.println("done");
        }

        private static void reportArming(ServerSocket listener) throws IOException {
            Goroutine acceptor = parked(go(() -> listener.accept().close()));
            boolean edges = false;
            for (File file : new File("/proc/self/fdinfo").listFiles()) {
                try {
                    edges |= Files.readString(file.toPath()).contains("events: 80000019");
                } catch (NoSuchFileException closedSince) {
                    // The listing's own descriptor.
                }
            }
            IO.println("armed for edges: " + edges);
            new Socket(LOOPBACK, listener.getLocalPort()).close();
            acceptor.join();
        }

        /** A platform thread echoes, so answers come at any point of a wait. Some go to another scheduler's epoll. */
        private static void converse(ServerSocket listener, boolean channel, int rounds, Scheduler other)
                throws IOException {
            try (Socket near = channel
                            ? SocketChannel.open(listener.getLocalSocketAddress())
                                    .socket()
                            : new Socket(LOOPBACK, listener.getLocalPort());
                    Socket far = listener.accept()) {
                Thread.ofPlatform().daemon().start(() -> echo(far, rounds));
                for (int i = 0; i < rounds; i++) {
                    int value = i & 0xFF;
                    if (i % 4 == 3) other.run(() -> exchange(near, value));
                    else exchange(near, value);
                }
            }
        }

        private static void exchange(Socket near, int value) throws IOException {
            near.getOutputStream().write(value);
            assertThat(near.getInputStream().read()).isEqualTo(value);
            assertThat(LockSupport.getBlocker(Thread.currentThread())).isNull();
        }

        private static void echo(Socket far, int rounds) {
            try {
                for (int i = 0; i < rounds; i++)
                    far.getOutputStream().write(far.getInputStream().read());
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }
}
