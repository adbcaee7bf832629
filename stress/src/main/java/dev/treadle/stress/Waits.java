package dev.treadle.stress;

import static dev.treadle.Go.go;
import static dev.treadle.stress.Activity.expect;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.ErrGroup;
import dev.treadle.Goroutine;
import dev.treadle.sync.WaitGroup;
import dev.treadle.time.ChannelTimer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Work that waits for time, cancellations and sockets. */
final class Waits {
    private Waits() {}

    static long timers(Random random) {
        int count = 100 + random.nextInt(2000);
        var early = new AtomicInteger();
        var all = new WaitGroup();
        for (int i = 0; i < count; i++) {
            Duration delay = Duration.ofNanos(random.nextInt(20_000_000));
            int kind = random.nextInt(4);
            all.go(() -> {
                long start = System.nanoTime();
                switch (kind) {
                    case 0 -> Thread.sleep(delay);
                    case 1 -> ChannelTimer.after(delay).receive();
                    case 2 -> Context.background().withTimeout(delay).done().receiveOrNull();
                    default -> {
                        Channel<Void> fired = Channel.unbuffered();
                        ChannelTimer.afterFunc(Duration.ofHours(1), fired::close)
                                .reset(delay);
                        fired.receiveOrNull();
                    }
                }
                if (System.nanoTime() - start < delay.toNanos()) early.incrementAndGet();
            });
        }
        all.await();
        expect(early.get(), 0, "the count of early timers");
        return count;
    }

    /** Only the group's interrupts can end these goroutines. */
    static long groups(Random random) {
        int count = 10 + random.nextInt(300);
        var ended = new AtomicInteger();
        var monitor = new Object();
        try (var context = Context.background().withTimeout(Duration.ofNanos(random.nextInt(3_000_000)));
                var group = new ErrGroup(context)) {
            for (int i = 0; i < count; i++) {
                boolean onMonitor = i % 8 == 0;
                group.go(() -> {
                    try {
                        if (!onMonitor) new LinkedBlockingQueue<>().take();
                        synchronized (monitor) {
                            while (true) monitor.wait();
                        }
                    } catch (InterruptedException e) {
                        ended.incrementAndGet();
                    }
                });
            }
            group.await();
        }
        expect(ended.get(), count, "the count of cancelled goroutines");
        return count;
    }

    static long sockets(Random random) throws IOException {
        int connections = 1 + random.nextInt(12);
        int messages = 10 + random.nextInt(100);
        try (var listener = new ServerSocket(0, connections, InetAddress.getLoopbackAddress());
                var group = new ErrGroup()) {
            for (int i = 0; i < connections; i++) {
                var own = new Random(random.nextLong());
                group.go(() -> echo(listener));
                group.go(() -> talk(listener.getLocalPort(), messages, own));
            }
            group.await();
        }
        return (long) connections * messages;
    }

    private static void echo(ServerSocket listener) throws IOException {
        try (Socket socket = listener.accept()) {
            socket.setTcpNoDelay(true);
            socket.getInputStream().transferTo(socket.getOutputStream());
        }
    }

    private static void talk(int port, int messages, Random random) throws IOException {
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(random.nextBoolean() ? 0 : 3_600_000);
            for (int i = 0; i < messages; i++) {
                byte[] sent = new byte[1 + random.nextInt(i == 0 ? 500_000 : 500)];
                random.nextBytes(sent);
                Goroutine writer = go(() -> socket.getOutputStream().write(sent));
                expect(
                        Arrays.mismatch(socket.getInputStream().readNBytes(sent.length), sent),
                        -1,
                        "the first wrong byte");
                writer.join();
            }
        }
    }
}
