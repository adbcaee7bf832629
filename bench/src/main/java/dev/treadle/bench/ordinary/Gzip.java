package dev.treadle.bench.ordinary;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Jobs each write a log of 2 MB, compress it in one call to native code, and expand it again. */
final class Gzip {
    private Gzip() {}

    static void run(int jobs) throws Exception {
        Jobs.runAll(jobs, job -> {
            byte[] log = log(job);
            var packed = new ByteArrayOutputStream();
            try (var out = new GZIPOutputStream(packed, 1 << 16)) {
                out.write(log);
            }
            try (var in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
                Jobs.check(Arrays.equals(in.readAllBytes(), log), "the expanded log");
            }
        });
    }

    private static byte[] log(int seed) {
        var random = new SplittableRandom(seed);
        var text = new StringBuilder();
        while (text.length() < 2_000_000) {
            text.append("GET /orders/").append(random.nextInt(100_000)).append(" 200 ");
            text.append(random.nextInt(5000)).append('\n');
        }
        return text.toString().getBytes(StandardCharsets.US_ASCII);
    }
}
