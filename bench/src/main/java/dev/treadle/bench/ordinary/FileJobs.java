package dev.treadle.bench.ordinary;

import java.nio.file.Files;
import java.nio.file.Path;

/** Jobs each write a small file and read it back, and then build a report of 6 MB. */
final class FileJobs {
    private FileJobs() {}

    static void run(int jobs) throws Exception {
        Jobs.runAll(jobs, job -> {
            String order = ("order " + job + "\n").repeat(5000);
            Path file = Files.createTempFile("treadle-bench", ".txt");
            try {
                Files.writeString(file, order);
                Jobs.check(Files.readString(file).equals(order), "the file");
            } finally {
                Files.delete(file);
            }
            Jobs.buildReport(job, 750);
        });
    }
}
