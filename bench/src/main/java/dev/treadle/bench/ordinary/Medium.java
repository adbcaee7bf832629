package dev.treadle.bench.ordinary;

/** Many jobs of 3 to 5 ms arrive at once. Each is found to be long when it is nearly done. */
final class Medium {
    private Medium() {}

    static void run(int jobs) throws Exception {
        Jobs.runAll(jobs, job -> Jobs.buildReport(job, 70 + job % 45));
    }
}
