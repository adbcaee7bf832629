package dev.treadle.stress;

import static dev.treadle.stress.Activity.expect;

import dev.treadle.Go;
import dev.treadle.sync.WaitGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Work that disturbs the other activities: it takes Ps away from them, or inspects them. */
final class Upsets {
    private static final int[] SIZES = {1, 2, 8, 64};

    private Upsets() {}

    static long blockingCalls(Random random) throws IOException {
        int count = 1 + random.nextInt(12);
        var sum = new AtomicInteger();
        var all = new WaitGroup();
        for (int i = 0; i < count; i++) {
            int kind = random.nextInt(3);
            long nanos = random.nextInt(15_000_000);
            all.go(() -> {
                switch (kind) {
                    case 0 -> Go.blocking(() -> NativeSleep.forNanos(nanos));
                    case 1 -> NativeSleep.forNanos(nanos);
                    default -> {
                        Go.lockOSThread();
                        Go.sleep(Duration.ofNanos(nanos));
                        if (nanos % 2 == 0) Go.unlockOSThread();
                    }
                }
                sum.incrementAndGet();
            });
        }
        all.await();
        expect(sum.get(), count, "the count of blocking calls");
        return count;
    }

    /**
     * Starts busy loops, one of them in the JDK's code. The goroutine that stops them runs only if they are preempted.
     */
    static long busyLoops(Random random) {
        int count = 1 + random.nextInt(4);
        var stop = new AtomicBoolean();
        var all = new WaitGroup();
        for (int i = 0; i < count; i++) {
            all.go(() -> {
                while (!stop.get()) {}
            });
        }
        if (random.nextInt(4) == 0)
            all.go(() -> expect(
                    Stream.generate(stop::get)
                            .filter(Boolean.TRUE::equals)
                            .limit(1)
                            .count(),
                    1,
                    "the stop"));
        Go.sleep(Duration.ofMillis(15 + random.nextInt(30)));
        stop.set(true);
        all.await();
        return count;
    }

    static long resizes(Random random) {
        if (System.getenv("GOMAXPROCS") != null) return 0;
        int count = 1 + random.nextInt(4);
        for (int i = 0; i < count; i++) {
            Go.setMaxProcs(SIZES[random.nextInt(SIZES.length)]);
            Go.sleep(Duration.ofNanos(random.nextInt(5_000_000)));
        }
        return count;
    }

    static long dumps(Random random) {
        Go.sleep(Duration.ofNanos(random.nextInt(5_000_000)));
        expect(Soak.dump().contains("Upsets.dumps") ? 1 : 0, 1, "the count of dumps that show their taker");
        return 1;
    }
}
