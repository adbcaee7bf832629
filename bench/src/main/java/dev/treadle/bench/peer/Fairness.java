package dev.treadle.bench.peer;

import static dev.treadle.Go.go;

import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** How 200 endless loops share the Ps. A share is the work done, however the loop is kept from running in between. */
final class Fairness {
    private static final int LOOPS = 200;
    /** Keeps the loops' counters on different cache lines. */
    private static final int STRIDE = 16;

    private final AtomicLongArray done = new AtomicLongArray(LOOPS * STRIDE);
    private final AtomicInteger begun = new AtomicInteger();
    private final AtomicLong lastBegan = new AtomicLong(-1);

    /**
     * For a platform thread, which the loops cannot hold up. Of each eleven parts of the time, the last six are measured.
     *
     * @return the work of the best and of the least served loop; the nanoseconds until the last one began, or -1; and the
     *     process's CPU time and the wall time
     */
    List<Long> measure(int millis) throws InterruptedException {
        var _ = ProcessCpu.nanos(); // Links the call while the cores are free.
        long start = System.nanoTime();
        IntStream.range(0, LOOPS).forEach(loop -> go(() -> spin(loop, start)));
        Thread.sleep(millis * 5L / 11);
        long[] before = IntStream.range(0, LOOPS).mapToLong(this::doneBy).toArray();
        long cpu = -ProcessCpu.nanos();
        long wall = -System.nanoTime();
        Thread.sleep(millis * 6L / 11);
        cpu += ProcessCpu.nanos();
        wall += System.nanoTime();
        LongSummaryStatistics shares = IntStream.range(0, LOOPS)
                .mapToLong(loop -> doneBy(loop) - before[loop])
                .summaryStatistics();
        return List.of(shares.getMax(), shares.getMin(), lastBegan.get(), cpu, wall);
    }

    private void spin(int loop, long start) {
        if (begun.incrementAndGet() == LOOPS) lastBegan.set(System.nanoTime() - start);
        for (long state = 1; ; done.incrementAndGet(loop * STRIDE)) {
            state = Work.countedLoop(state, 1000);
            done.setOpaque(loop * STRIDE + 1, state); // Keeps the work from being optimized away.
        }
    }

    private long doneBy(int loop) {
        return done.get(loop * STRIDE);
    }
}
