package dev.treadle.parity;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.concurrent.ForkJoinPool;
import java.util.logging.LogManager;

/** Frameworks set these properties in {@code main}, before the JDK has read them. */
final class LateProperties {
    private LateProperties() {}

    @Same
    static final class CommonPool {
        static void main() {
            System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "20");
            IO.println(ForkJoinPool.getCommonPoolParallelism());
        }
    }

    @Same
    static final class Parallelism {
        static void main() {
            System.setProperty("jdk.virtualThreadScheduler.parallelism", "7");
            IO.println(Monitoring.bean().getParallelism());
        }
    }

    @Same
    static final class Ipv4Only {
        static void main() throws InterruptedException, IOException {
            Thread.startVirtualThread(() -> {}).join();
            System.setProperty("java.net.preferIPv4Stack", "true");
            try (var _ = DatagramChannel.open(StandardProtocolFamily.INET6)) {
                IO.println("has IPv6");
            } catch (UnsupportedOperationException e) {
                IO.println("IPv4 only");
            }
        }
    }

    @Same("-Dtreadle.jmx")
    static final class Logging {
        static void main() {
            System.setProperty("java.util.logging.manager", OwnManager.class.getName());
            IO.println(LogManager.getLogManager().getClass().getSimpleName());
        }
    }

    public static final class OwnManager extends LogManager {}
}
