package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Where Treadle's own features meet threads that it has adopted. {@code ParityIT} shows that they stay the JDK's. */
class AdoptedThreadsIT {
    @Test
    void aConfiguredHandlerAlsoServesAdoptedThreads() throws Exception {
        var result = ChildJvm.agent().flags("-Dtreadle.onUncaught=exit").run(Fails.class);
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("oops");
        assertThat(ChildJvm.agent().run(Fails.class).successfulOut()).isEqualTo("went on\nthe builder's: oops\n");
    }

    static final class Fails {
        static void main() throws InterruptedException {
            failInAThread();
            IO.println("went on");
            try (var scheduler = Scheduler.builder()
                    .uncaughtExceptionHandler((_, failure) -> IO.println("the builder's: " + failure.getMessage()))
                    .build()) {
                scheduler.run(Fails::failInAThread);
            }
        }

        private static void failInAThread() throws InterruptedException {
            Thread.startVirtualThread(() -> {
                        throw new IllegalStateException("oops");
                    })
                    .join();
        }
    }

    @Test
    void collectedThreadsLeaveTheCountAndTheOthersStayListed() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Djdk.trackAllThreads=false")
                        .run(Collects.class)
                        .successfulOut())
                .isEqualTo("2 live\n1 live\n");
    }

    static final class Collects {
        static void main() throws InterruptedException {
            Thread held = parked(Thread.startVirtualThread(LockSupport::park));
            var _ = parked(Go.go(() -> LockSupport.park()).thread()).threadId();
            for (int i = 0; i < 100; i++) parked(Thread.startVirtualThread(LockSupport::park));
            Await.until(() -> {
                System.gc();
                return Diagnostics.goroutines().size() == 2;
            });
            IO.println(Go.numGoroutine() + " live");
            LockSupport.unpark(held);
            held.join();
            Await.until(() -> Go.numGoroutine() < 2);
            IO.println(Go.numGoroutine() + " live");
        }

        private static Thread parked(Thread thread) {
            Await.until(() -> thread.getState() == Thread.State.WAITING);
            return thread;
        }
    }
}
