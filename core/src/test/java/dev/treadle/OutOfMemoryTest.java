package dev.treadle;

import static dev.treadle.Recovery.WHOLE;
import static dev.treadle.Recovery.checkWhole;
import static dev.treadle.Recovery.newScheduler;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** A heap that keeps filling up leaves the scheduler working. */
@ConcurrentTest
class OutOfMemoryTest {
    @Test
    void runningOutOfMemoryLosesNoGoroutineAndNoValue() throws Exception {
        var result = ChildJvm.library().flags("-Xmx24m", "-XX:+UseSerialGC").run(OutOfMemory.class);
        assertThat(result.successfulOut()).isEqualTo(WHOLE);
    }

    /** Goroutines send, receive, sleep and spawn while another thread keeps filling the heap. */
    static final class OutOfMemory {
        private static final Duration MOMENT = Duration.ofNanos(100_000);
        private static final Channel<String> CHANNEL = Channel.unbuffered();
        private static final AtomicLong UNRECEIVED = new AtomicLong();
        private static final AtomicLong UNRUN = new AtomicLong();
        private static final AtomicLong ROUNDS = new AtomicLong();
        private static final AtomicLong FAILURES = new AtomicLong();
        private static volatile boolean stop;

        static void main() {
            var scheduler = newScheduler();
            Task<RuntimeException> child = UNRUN::decrementAndGet;
            for (int i = 0; i < 4; i++) {
                repeat(scheduler, () -> {
                    if (CHANNEL.trySend("value", MOMENT)) UNRECEIVED.incrementAndGet();
                });
                repeat(scheduler, () -> {
                    Go.go(child);
                    UNRUN.incrementAndGet();
                    Go.sleep(MOMENT);
                });
            }
            scheduler.go(() -> {
                while (true) {
                    try {
                        if (CHANNEL.receiveOrNull() == null) return;
                        UNRECEIVED.decrementAndGet();
                    } catch (OutOfMemoryError e) {
                        FAILURES.incrementAndGet();
                    }
                }
            });
            Await.until(() -> ROUNDS.get() > 200);
            while (FAILURES.get() < 20) fillTheHeap();
            stop = true;
            Await.until(() -> scheduler.stats().goroutines() == 1);
            CHANNEL.close();
            checkWhole(scheduler);
            assertThat(List.of(UNRECEIVED.get(), UNRUN.get())).containsOnly(0L);
        }

        private static void repeat(Scheduler scheduler, Runnable step) {
            scheduler.go(() -> {
                while (!stop) {
                    try {
                        step.run();
                        ROUNDS.incrementAndGet();
                    } catch (OutOfMemoryError e) {
                        FAILURES.incrementAndGet();
                    }
                }
            });
        }

        @SuppressWarnings("ReachabilityFenceUsage")
        private static void fillTheHeap() {
            Object[] chain = null;
            LockSupport.parkNanos(1); // Links the calls below while there is memory for that.
            Reference.reachabilityFence(chain);
            for (int size = 1 << 16; size > 0; size /= 16) {
                try {
                    while (true) {
                        Object[] link = new Object[size];
                        link[0] = chain;
                        chain = link;
                    }
                } catch (OutOfMemoryError e) {
                    // On with smaller pieces.
                }
            }
            LockSupport.parkNanos(50_000_000);
            Reference.reachabilityFence(chain);
        }
    }
}
