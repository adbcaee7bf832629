package dev.treadle.preemption;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Ordinary traffic that a policy of starting everything, or of serving the Ps' own work first, would hurt. */
class TrafficIT {
    private static final String TWO_CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=2";

    @Test
    void aBurstOfJobsWithBuffersFitsTheHeapThatTheJdkNeeds() throws Exception {
        for (ChildJvm jvm : new ChildJvm[] {ChildJvm.stock(), ChildJvm.agent()}) {
            assertThat(jvm.flags(TWO_CARRIERS, "-XX:+UseG1GC", "-Xmx32m").run(Buffers.class))
                    .isEqualTo(PreemptionIT.printed("30 done"));
        }
    }

    static final class Buffers {
        static void main() {
            var done = new AtomicInteger();
            try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < 30; i++) {
                    executor.execute(() -> {
                        byte[] buffer = new byte[4 << 20];
                        buffer[done.get()] = 1;
                        Work.compute(40);
                        for (byte value : buffer) {
                            if (value == 1) done.incrementAndGet();
                        }
                    });
                }
            }
            IO.print(done + " done");
        }
    }

    @Test
    void aNewGoroutineStartsBesideWorkersThatKeepBeginningJobs() throws Exception {
        assertThat(ChildJvm.agent().flags(TWO_CARRIERS).run(BehindWorkers.class))
                .isEqualTo(PreemptionIT.printed("21 started"));
    }

    static final class BehindWorkers {
        static void main() throws InterruptedException {
            var started = new AtomicInteger();
            for (int i = 0; i < 20; i++) {
                Work.start(() -> {
                    started.incrementAndGet();
                    while (true) {
                        Work.compute(15);
                        Work.nap();
                    }
                });
            }
            Await.until(() -> Go.stats().held() > 0 || started.get() == 20);
            Work.start(started::incrementAndGet).join();
            Await.until(() -> started.get() == 21);
            IO.print(started + " started");
        }
    }

    /** By Go's rule alone, a request would wait for 30 bursts on average, and one from a socket for ever. */
    @Test
    void workFromOutsideIsServedBesideBursts() throws Exception {
        assertThat(PreemptionIT.onOneP(ChildJvm.agent())
                        .run(BesideBursts.class)
                        .successfulOut()
                        .lines())
                .hasSize(2)
                .allMatch(line -> Integer.parseInt(line.split("=", 2)[1]) < 2 * BesideBursts.WORKERS);
    }

    /** Prints for how many bursts a request waits on average. */
    static final class BesideBursts {
        static final int WORKERS = 8;
        private static final int REQUESTS = 30;
        private static final AtomicInteger BURSTS = new AtomicInteger();

        static void main() throws Exception {
            for (int i = 0; i < WORKERS; i++) {
                Work.start(() -> {
                    while (true) {
                        Work.compute(4);
                        BURSTS.incrementAndGet();
                        Work.nap();
                    }
                });
            }
            Await.until(() -> BURSTS.get() > 100);
            int before = BURSTS.get();
            for (int i = 0; i < REQUESTS; i++) Work.start(() -> {}).join();
            IO.println("thread=" + (BURSTS.get() - before) / REQUESTS);
            try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                    var client = new Socket(server.getInetAddress(), server.getLocalPort())) {
                Socket accepted = server.accept();
                Work.start(() -> echo(accepted));
                before = BURSTS.get();
                for (int i = 0; i < REQUESTS; i++) {
                    client.getOutputStream().write(i);
                    if (client.getInputStream().read() != i) throw new AssertionError("a wrong echo");
                    Work.nap(); // So that the reader has parked.
                }
                IO.println("socket=" + (BURSTS.get() - before) / REQUESTS);
            }
        }

        static void echo(Socket socket) {
            try (socket) {
                socket.getInputStream().transferTo(socket.getOutputStream());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
