package dev.treadle.bench.ordinary;

/** Jobs of a second or more each prepare for a moment, and then sort in a buffer of 40 MB. */
final class Buffers {
    private Buffers() {}

    static void run(int jobs) throws Exception {
        Jobs.runAll(jobs, job -> {
            Jobs.compute(job, 20 * Jobs.MILLISECOND);
            long[] buffer = new long[5_000_000];
            for (int pass = 0; pass < 2; pass++) Jobs.fillAndSort(buffer, 2L * job + pass);
        });
    }
}
