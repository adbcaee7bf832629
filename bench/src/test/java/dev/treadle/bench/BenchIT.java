package dev.treadle.bench;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.bench.ordinary.Program;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm.Result;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Every peer gives every workload's right result. No figure is judged here. */
class BenchIT {
    @Test
    void everyRowRunsOnTheDefaultPeers() throws Exception {
        assume(Tool.values());
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "the serve rows need two cores");

        List<String> lines = bench("--smoke").successfulOut().lines().toList();

        for (Row row : Stream.concat(Rows.ALL.stream(), JdkRows.ALL.stream()).toList()) {
            for (Row.Figure figure : row.figures()) {
                assertThat(lines)
                        .anyMatch(line ->
                                line.matches("\\| " + figure.name() + " +\\|[^|]+(\\| +(\\d|never)[^|]*){2}\\|.*"));
            }
        }
        assertThat(lines).anyMatch(line -> line.contains("agent / jdk"));
        assertThat(lines).anyMatch(line -> line.matches("\\| loops-mean .*\\d.*"));
    }

    @Test
    @Tag("slow")
    void theRowsBesideBusyLoopsRunOnAChosenCollector() throws Exception {
        Result result = bench(
                "lateness-regex",
                "lateness-counted",
                "fairness",
                "wait-readwrite",
                "hogged-initializer",
                "--peers=agent",
                "-J-XX:+UseSerialGC",
                "-J-Xlog:gc",
                "--smoke");
        assertThat(result.successfulOut().lines())
                .filteredOn(line -> line.matches("\\|[^|]+\\|[^|]+\\| +(\\d|never).*"))
                .hasSize(7);
        assertThat(result.err()).contains("Using Serial");
    }

    @Test
    void rowsAndPeersCanBeChosen() throws Exception {
        String table = bench("PingPong", "--peers", "Library, agent", "--smoke").successfulOut();
        assertThat(table).contains("pingpong", "library", "agent").doesNotContain("spsc", "/ go");
    }

    @Test
    void treadlesOwnRowsRun() throws Exception {
        String table = bench(
                        "short",
                        "native",
                        "idle",
                        "parked-1m",
                        "armed-100k",
                        "sockets-1500",
                        "--peers=treadle",
                        "--smoke")
                .successfulOut();
        assertThat(table.lines())
                .filteredOn(line -> line.matches("\\|[^|]+\\|[^|]+\\| +-?\\d.*"))
                .hasSize(6);
    }

    @Test
    @Tag("slow")
    void everyOrdinaryProgramRunsOnBothJvms() throws Exception {
        List<String> lines =
                bench("ordinary", "--smoke").successfulOut().lines().toList();
        for (Program program : Program.values()) {
            assertThat(lines)
                    .anyMatch(line -> line.matches("\\| " + program + " +\\|[^|]+(\\| +\\d[^|]*){3}\\| none +\\|"));
        }
    }

    @Test
    void anUnknownRowIsRefused() throws Exception {
        Result result = bench("pong");
        assertThat(result.err()).contains("there is no row pong. The rows are pingpong, spsc");
        assertThat(result.status()).isEqualTo(2);
    }

    @Test
    void theGoPeerIsFormatted() throws Exception {
        assume(Tool.GO);
        assertThat(Tool.output(List.of("gofmt", "-d", "src/main/go"))).isEmpty();
    }

    private static Result bench(String... args) throws Exception {
        return finish(Checkout.THIS.treadle(
                Stream.concat(Stream.of("bench"), Stream.of(args)).toArray(String[]::new)));
    }

    private static void assume(Tool... tools) {
        for (Tool tool : tools) assumeTrue(tool.isInstalled() || System.getenv("CI") != null, tool + " is missing");
    }
}
