import static dev.treadle.testing.Checkout.finish;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesIT {
    @TempDir
    Path directory;

    @Test
    void checksumPrintsWhatSha256sumDoes() throws Exception {
        var names = new ArrayList<>(List.of("a b", "a.txt", "a/z", "B", "back\\slash", "new\nline"));
        for (int i = 0; i < 200; i++) names.add("deep/" + i % 7 + "/" + i);
        var random = new Random(1);
        for (String name : names) {
            byte[] content = new byte[name.equals("B") ? 0 : random.nextInt(100_000)];
            random.nextBytes(content);
            Files.createDirectories(directory.resolve(name).getParent());
            Files.write(directory.resolve(name), content);
        }
        Files.createSymbolicLink(directory.resolve("link"), directory);

        String pipeline = "find \"$0\" -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum";
        String expected = finish(new ProcessBuilder("sh", "-c", pipeline, directory.toString()))
                .successfulOut();
        assertThat(expected).hasLineCount(names.size());
        assertThat(finish(Checkout.THIS.treadle("run", "Checksum.java", directory.toString()))
                        .successfulOut())
                .isEqualTo(expected);
    }

    @Test
    void workerPoolAnswersEveryNumberAndGivesUpOnASlowOne() throws Exception {
        // Trial division of the first, a prime, takes three billion steps.
        String numbers = "9223372036854775783\n 600851475143 \nseven\n" + "360\n".repeat(100);
        Path input = Files.writeString(directory.resolve("numbers"), numbers);

        Result result = finish(Checkout.THIS.treadle("run", "WorkerPool.java").redirectInput(input.toFile()));

        assertThat(result.successfulOut().lines())
                .hasSize(102)
                .containsOnly("9223372036854775783: timed out", "600851475143: 71 839 1471 6857", "360: 2 2 2 3 3 5");
        assertThat(result.err()).contains("Line 3 is not a whole number");
    }

    @Test
    void crawlerFetchesEveryPageOrStopsAtItsDeadline() throws Exception {
        assertThat(finish(Checkout.THIS.treadle("run", "Crawler.java", "50", "100000"))
                        .successfulOut())
                .isEqualTo("Fetched all 50 pages\n");
        assertThat(finish(Checkout.THIS.treadle("run", "Crawler.java", "1000000", "500"))
                        .successfulOut())
                .matches("Stopped after \\d+ pages: context deadline exceeded\n");
    }

    @Test
    void chatRelaysLinesAndSaysGoodbyeOnSigterm() throws Exception {
        try (var server = new ChildJvm.Running(Checkout.THIS.treadle("run", "Chat.java"))) {
            server.awaitOutput("\n");
            int port = Integer.parseInt(server.out().replaceAll(".*:", "").strip());
            try (var first = new Socket(InetAddress.getLoopbackAddress(), port)) {
                first.setSoTimeout(60_000);
                var heard = new BufferedReader(new InputStreamReader(first.getInputStream(), UTF_8));
                assertThat(heard.readLine()).isEqualTo("guest1 has joined");
                try (var second = new Socket(InetAddress.getLoopbackAddress(), port)) {
                    second.getOutputStream().write("h\u001bé\r\n".getBytes(UTF_8));
                    assertThat(heard.lines().limit(2)).containsExactly("guest2 has joined", "guest2: hé");
                }
                assertThat(heard.readLine()).isEqualTo("guest2 has left");
                server.signal("TERM");
                assertThat(heard.lines()).containsExactly("The room is closing");
            }
            assertThat(server.await().err()).isEmpty();
        }
    }

    @Test
    void tickerTicksBesideEndlessLoops() throws Exception {
        List<String> ticks = finish(Checkout.THIS.treadle("run", "BusyTicker.java"))
                .successfulOut()
                .lines()
                .toList();
        assertThat(ticks).hasSize(10);
        assertThat(ticks.getLast()).startsWith("tick 10").doesNotEndWith(": 0 primes");
    }
}
