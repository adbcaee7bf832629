package dev.treadle.bench.ordinary;

/** Requests arrive at once. Every other one is short, and the rest each build a report of 6 MB. */
final class HalfLong {
    private HalfLong() {}

    static void run(int pairs) throws Exception {
        Jobs.runAll(2 * pairs, request -> {
            if (request % 2 == 0) Jobs.compute(request, Jobs.MILLISECOND / 10);
            else Jobs.buildReport(request, 750);
        });
    }
}
