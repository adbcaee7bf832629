package dev.treadle.bench.ordinary;

import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;

/** Batches pass from a source through four sorters and four workers to a sink, over short blocking queues. */
final class Pipeline {
    private static final int WIDTH = 4;

    private Pipeline() {}

    private static final class Batch {
        final long[] numbers = new long[40_000];
        final long sum;

        Batch(int seed) {
            sum = Jobs.fill(numbers, seed);
        }
    }

    static void run(int batchesEach) throws Exception {
        var filled = new ArrayBlockingQueue<Batch>(WIDTH);
        var sorted = new ArrayBlockingQueue<Batch>(WIDTH);
        var done = new ArrayBlockingQueue<Batch>(WIDTH);
        Jobs.runAll(2 + 2 * WIDTH, stage -> {
            int batches = stage < 2 ? WIDTH * batchesEach : batchesEach;
            for (int i = 0; i < batches; i++) {
                if (stage == 0) {
                    filled.put(new Batch(i));
                } else if (stage == 1) {
                    Batch batch = done.take();
                    Jobs.checkSorted(batch.numbers, batch.sum);
                } else if (stage < 2 + WIDTH) {
                    Batch batch = filled.take();
                    Arrays.sort(batch.numbers);
                    sorted.put(batch);
                } else {
                    Batch batch = sorted.take();
                    Jobs.compute(batch.sum, 3 * Jobs.MILLISECOND);
                    done.put(batch);
                }
            }
        });
    }
}
