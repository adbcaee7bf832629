package dev.treadle.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Scheduler;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class PoolTest {
    @Test
    void x9ThePrivateItemThenTheNewestSharedThenANewOne() throws Exception {
        assertThat(ChildJvm.library().flags("-Xmn256m").run(Orders.class).successfulOut())
                .isEqualTo("[a, c, b, new]\nshared\nsurvivor\nvanished\n");
    }

    /** In a JVM of its own, where no collection comes unasked. */
    static final class Orders {
        static void main() throws InterruptedException {
            var pool = new Pool<>(() -> "new");
            Stream.of("a", null, "b", "c").forEach(pool::put);
            IO.println(Stream.generate(pool::get).limit(4).toList());

            Stream.of("private", "shared").forEach(pool::put);
            Thread.ofPlatform().start(() -> IO.println(pool.get())).join();

            var builders = new Pool<>(StringBuilder::new);
            builders.put(new StringBuilder("survivor"));
            System.gc();
            var item = new WeakReference<>(builders.get());
            IO.println(item.get());
            builders.put(item.get());
            while (item.get() != null) System.gc();
            IO.println(builders.get().isEmpty() ? "vanished" : "kept");
        }
    }

    @Test
    void x9NoItemIsHandedToTwoAtOnce() {
        var pool = new Pool<>(AtomicBoolean::new);
        var clashes = new AtomicInteger();
        try (var scheduler = Scheduler.builder().maxProcs(3).build()) {
            for (int seed = 0; seed < 8; seed++) {
                var random = new Random(seed);
                Runnable user = () -> {
                    var held = new ArrayDeque<AtomicBoolean>();
                    for (int round = 0; round < 100_000; round++) {
                        if (held.isEmpty() || (held.size() < 4 && random.nextBoolean())) {
                            held.add(pool.get());
                            if (held.getLast().getAndSet(true)) clashes.incrementAndGet();
                        } else {
                            held.getFirst().set(false);
                            pool.put(held.remove());
                        }
                    }
                };
                scheduler.go(
                        seed % 2 == 0
                                ? user::run
                                : () -> Thread.ofPlatform().start(user).join());
            }
        }
        assertThat(clashes).hasValue(0);
    }
}
