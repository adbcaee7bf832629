package dev.treadle.internal.spawn;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.jdk.JdkRoots;
import dev.treadle.internal.timer.Timer;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.StateDump;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class DeferredGoroutineTest {
    @Test
    void anMDoesNotWaitForTheJdksListOfThreads() throws Exception {
        assertThat(ChildJvm.library()
                        .flags("-Dtreadle.maxProcs=1")
                        .run(ListIsLocked.class)
                        .successfulOut())
                .isEqualTo("listed: true\nunlisted\n");
    }

    /** A goroutine holds the bin of the thread that a timer starts, and needs the only P to let go of it. */
    static final class ListIsLocked {
        private record Key(int hash) {
            @Override
            public int hashCode() {
                return hash;
            }
        }

        @SuppressWarnings("unchecked")
        static void main() {
            StateDump.after(Duration.ofSeconds(5));
            var started = new CompletableFuture<Thread>();
            Go.run(() -> {
                var set = (ConcurrentHashMap.KeySetView<?, ?>) JdkRoots.trackedThreads();
                var map = (ConcurrentHashMap<Key, Boolean>) set.getMap();
                DeferredGoroutine deferred = DeferredGoroutine.ofOurs(Schedulers.current(), () -> {
                    IO.println("listed: " + set.contains(Thread.currentThread()));
                    started.complete(Thread.currentThread());
                });
                map.compute(new Key(deferred.thread().hashCode()), (_, _) -> {
                    Schedulers.current().addTimer(new Timer(0, deferred));
                    while (!deferred.thread().isAlive()) Go.sleep(Duration.ofMillis(1));
                    return null;
                });
            });
            Thread thread = started.join();
            Await.until(() -> !JdkRoots.trackedThreads().contains(thread));
            IO.println("unlisted");
        }
    }
}
