package dev.treadle.stress;

import dev.treadle.Go;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Runs each {@link Observer} at random moments, at least once, beside whatever rounds are running. */
final class Observers {
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final Map<Observer, FutureTask<Long>> tasks = new EnumMap<>(Observer.class);

    Observers(Random random) {
        for (Observer observer : Observer.values()) {
            var own = new Random(random.nextLong());
            var task = new FutureTask<>(() -> repeat(observer, own));
            tasks.put(observer, task);
            Thread.ofPlatform().daemon().name("observer-" + observer).start(task);
        }
    }

    /** Throws the failure of any that has ended early. */
    void check() throws InterruptedException, ExecutionException {
        for (FutureTask<Long> task : tasks.values()) {
            if (task.isDone()) task.get();
        }
    }

    /** Returns how often each has run. */
    Map<Observer, Long> stop() throws InterruptedException, ExecutionException {
        stopped.countDown();
        var counts = new EnumMap<Observer, Long>(Observer.class);
        for (var task : tasks.entrySet())
            counts.put(task.getKey(), task.getValue().get());
        return counts;
    }

    private long repeat(Observer observer, Random random) throws Exception {
        long count = 0;
        do {
            Path file = Files.createTempDirectory("treadle-stress").resolve("output");
            try {
                // On a goroutine, the observer can be suspended midway too.
                if (random.nextBoolean()) Go.run(() -> observer.observe(random, file));
                else observer.observe(random, file);
            } finally {
                delete(file);
            }
            count++;
        } while (!stopped.await(random.nextInt(observer.longestPauseMillis), TimeUnit.MILLISECONDS));
        return count;
    }

    private static void delete(Path file) throws IOException {
        Files.deleteIfExists(file);
        Files.delete(file.getParent());
    }
}
