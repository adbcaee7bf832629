package dev.treadle.parity;

import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** JVMs that lack something. Class archives need runs of their own, and so are in {@code ClassArchivesIT}. */
final class Runtimes {
    private Runtimes() {}

    private static void work() {
        var done = new AtomicInteger();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                var _ = threads.submit(() -> {
                    Thread.sleep(Duration.ofMillis(5));
                    return done.incrementAndGet();
                });
            }
        }
        IO.println(done + " done");
    }

    @Same({"--limit-modules", "java.base,java.instrument"})
    static final class WithoutManagement {
        static void main() {
            work();
        }
    }

    @Same("-Xshare:off")
    static final class WithoutAnArchive {
        static void main() {
            work();
        }
    }
}
