package dev.treadle.net;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Scheduler;
import dev.treadle.Task;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Cooperative;
import dev.treadle.testing.Spin;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@ConcurrentTest
@EnabledOnOs(OS.LINUX)
class NetpollerTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** Both ends of a connection. */
    private record Link(Socket near, Socket far) implements AutoCloseable {
        static Link open() throws IOException {
            try (var listener = new ServerSocket(0, 1, LOOPBACK)) {
                return new Link(new Socket(LOOPBACK, listener.getLocalPort()), listener.accept());
            }
        }

        Void expect(int value) throws IOException {
            assertThat(near.getInputStream().read()).isEqualTo(value);
            return null;
        }

        void deliver(int value) throws IOException {
            far.getOutputStream().write(value);
        }

        @Override
        public void close() throws IOException {
            near.close();
            far.close();
        }
    }

    @Test
    void n1OneDescriptorHasAReaderAndAWriterWaiting() throws IOException {
        try (var link = Link.open();
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            Goroutine reader = scheduler.go(() -> link.expect(1));
            Goroutine writer = scheduler.go(() -> link.near.getOutputStream().write(new byte[32 << 20]));
            Await.until(() -> scheduler.stats().socketWaiters() == 2);
            link.far.getInputStream().skipNBytes(32 << 20);
            writer.join();
            link.deliver(1);
            reader.join();
            assertThat(scheduler.stats().socketWaiters()).isZero();
            assertThat(scheduler.stats().usesNetpoller()).isTrue();
        }
    }

    @Test
    void n2n3AnEarlierTimerInterruptsTheMInThePoll() throws IOException {
        try (var link = Link.open();
                var scheduler = Scheduler.builder().maxProcs(2).build()) {
            link.near.setSoTimeout(3_600_000);
            Goroutine reader = parked(scheduler.go(() -> link.expect(1)));
            for (int i = 0; i < 300; i++) {
                long start = System.nanoTime();
                scheduler.run(() -> Go.sleep(Duration.ofNanos(50_000)));
                assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(50_000);
            }
            link.deliver(1);
            reader.join();
        }
    }

    @ParameterizedTest
    @EnumSource
    void n4SysmonPollsWhileThePsNeverRunOutOfWork(Scheduler.Policy policy) throws IOException {
        try (var link = Link.open();
                var scheduler = Scheduler.builder().maxProcs(1).policy(policy).build()) {
            Goroutine reader = parked(scheduler.go(() -> link.expect(1)));
            scheduler.run(() -> {
                link.deliver(1);
                while (reader.thread().isAlive()) Go.gosched();
            });
            reader.join();
        }
    }

    @Test
    void n5f4ReadyGoroutinesSpreadOverTheIdlePs() throws IOException {
        var running = new AtomicInteger();
        var links = List.of(Link.open(), Link.open(), Link.open(), Link.open());
        try (var scheduler = Cooperative.withProcs(4)) {
            for (Link link : links) {
                parked(scheduler.go(() -> {
                    try (link) {
                        link.expect(1);
                    }
                    running.incrementAndGet();
                    Spin.until(() -> running.get() == 4);
                }));
            }
            for (Link link : links) link.deliver(1);
        }
        assertThat(running).hasValue(4);
    }

    @Test
    void oneSocketPassesBetweenSchedulersAndTheJdksOwnThreads() throws Exception {
        try (var link = Link.open();
                var first = Scheduler.builder().build();
                var second = Scheduler.builder().build()) {
            var factories = List.of(
                    first.threadFactory(),
                    second.threadFactory(),
                    Thread.ofVirtual().factory());
            for (int round = 0; round < 30; round++) {
                int value = round;
                var read = new FutureTask<>(() -> link.expect(value));
                Thread reader = factories.get(round % 3).newThread(read);
                reader.start();
                Await.until(() -> reader.getState() == Thread.State.WAITING);
                link.deliver(value);
                read.get();
            }
        }
    }

    @Test
    void aSocketThatNobodyWaitsForAnyMoreMakesNothingSpin() throws Exception {
        try (var link = Link.open();
                var idle = Link.open();
                var scheduler =
                        Scheduler.builder().name("abandoned").maxProcs(2).build()) {
            parked(scheduler.go(() -> idle.expect(1)));
            link.near.setSoTimeout(1);
            assertThatThrownBy(() -> scheduler.run(() -> link.expect(1))).isInstanceOf(SocketTimeoutException.class);
            link.far.close();
            LongSupplier cpu = () -> Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().startsWith("abandoned-"))
                    .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                    .sum();
            long before = cpu.getAsLong();
            Thread.sleep(500);
            long used = cpu.getAsLong() - before;
            idle.deliver(1);
            assertThat(Duration.ofNanos(used)).isLessThan(Duration.ofMillis(50));
        }
    }

    @ParameterizedTest
    @CsvSource({"false, netpoller true 1", "true, netpoller false 0"})
    void aWaitThatBeganBeforeTreadleStaysWithTheJdk(boolean portable, String stats) throws Exception {
        String out = ChildJvm.library()
                .flags("-Dtreadle.portable=" + portable)
                .run(Late.class)
                .successfulOut();
        assertThat(out.lines()).containsExactly(stats, "Socket closed");
    }

    static final class Late {
        static void main() throws Exception {
            try (var early = Link.open();
                    var later = Link.open()) {
                var read = new FutureTask<>(() -> early.expect(1));
                Thread jdkThread = Thread.startVirtualThread(read);
                Await.until(() -> jdkThread.getState() == Thread.State.WAITING);
                Goroutine reader = parked(go(() -> later.expect(1)));
                IO.println("netpoller " + Go.stats().usesNetpoller() + " "
                        + Go.stats().socketWaiters());
                later.deliver(1);
                reader.join();
                early.near.close();
                jdkThread.join();
                IO.println(read.exceptionNow().getMessage());
            }
        }
    }

    @Test
    void withNoDescriptorForItsEpollASchedulerLeavesWaitsToTheJdk() throws Exception {
        assertThat(ChildJvm.library().run(Starved.class).successfulOut()).isEqualTo("0 1\n");
    }

    static final class Starved {
        static void main() throws Exception {
            try (var link = Link.open();
                    var scheduler = Scheduler.builder().maxProcs(1).build()) {
                Task<IOException> exchange = () -> {
                    Goroutine reader = parked(go(() -> link.expect(1)));
                    link.deliver(1);
                    reader.join();
                };
                Task<RuntimeException> needAnotherThread = () -> {
                    Thread other = go(() -> {}).thread();
                    Go.blocking(() -> {
                        while (other.isAlive()) Thread.onSpinWait();
                    });
                };
                exchange.run(); // Loads the classes, and starts the JDK's pollers.
                Go.run(needAnotherThread);
                var _ = scheduler.run(Go::stats);
                String pid = "" + ProcessHandle.current().pid();
                new ProcessBuilder("prlimit", "--pid", pid, "--nofile=0:")
                        .inheritIO()
                        .start()
                        .waitFor();
                scheduler.run(needAnotherThread);
                scheduler.run(exchange);
                IO.println(scheduler.stats().socketWaiters() + " "
                        + scheduler.stats().socketWaitsLeftToJdk());
            }
        }
    }
}
