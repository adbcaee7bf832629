package dev.treadle.bench;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.bench.ordinary.Program;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm.Result;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every peer gives every workload's right result. No figure is judged here. */
class BenchIT {
    @Test
    void everyRowRunsOnTheDefaultPeers(@TempDir Path directory) throws Exception {
        assume(Tool.GO, Tool.WRK, Tool.TASKSET);
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "the serve rows need two cores");

        Path chart = directory.resolve("mixed.svg");
        List<String> lines = bench("--smoke", "--chart", chart.toString())
                .successfulOut()
                .lines()
                .toList();

        for (Row row : Stream.concat(Rows.ALL.stream(), JdkRows.ALL.stream()).toList()) {
            for (Row.Figure figure : row.figures()) {
                assertThat(lines)
                        .anyMatch(line ->
                                line.matches("\\| " + figure.name() + " +\\|[^|]+(\\| +(\\d|never)[^|]*){2}\\|.*"));
            }
        }
        assertThat(lines).anyMatch(line -> line.contains("agent / jdk"));
        assertThat(lines).anyMatch(line -> line.matches("\\| loops-mean .*\\| 1.03: .*"));
        // Both allocate something for each goroutine.
        assertThat(lines).anyMatch(line -> line.matches("\\| spawn .*\\| +[1-9][\\d.,]*; [1-9][\\d.,]* \\|"));
        assertThat(DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(chart.toFile())
                        .getDocumentElement()
                        .getTextContent())
                .contains("Treadle", "Stock JDK", " ms");
    }

    @Test
    void theJdkAndKotlinRunTheRowsAgainstGo() throws Exception {
        String rows = "pingpong,spsc,mpmc,select4,spawn,skynet,mutex,timers,memory";
        assertThat(bench(rows, "--peers=kotlin,jdk", "--smoke").successfulOut().lines())
                .filteredOn(line -> line.matches("\\|[^|]+\\|[^|]+\\| +-?\\d.*"))
                .hasSize(9);
    }

    @Test
    void anotherBuildRunsInTheSameTurns() throws Exception {
        Result result = bench(
                "pingpong", "--peers=agent", "--base=../core/target/treadle.jar", "-J-Xlog:class+load", "--smoke");
        assertThat(result.successfulOut()).contains("agent / base");
        assertThat(result.err().lines())
                .filteredOn(line -> line.contains(" dev.treadle.Go source: "))
                .satisfiesExactly(
                        own -> assertThat(own).endsWith(".treadle/treadle.jar"),
                        base -> assertThat(base).endsWith("base/lib/treadle.jar"));
    }

    @Test
    void requestsAreCountedOnManyProcessors() throws Exception {
        assertThat(bench("atomics", "--smoke").successfulOut())
                .containsPattern("\\| pingpong \\|.* [1-9]")
                .contains("at 64 Ps")
                .containsPattern("`epoll_wait` \\|.*[1-9]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pong                      | there is no row pong. The rows are pingpong, spsc
            start --base=pom.xml      | --base needs another build's treadle.jar
            start --chart=a.svg       | --chart needs the row mixed
            mixed --chart=none/a.svg  | a directory that exists
            """)
    void misuseIsRefused(String args, String complaint) throws Exception {
        Result result = bench(args.split(" "));
        assertThat(result.err()).contains(complaint);
        assertThat(result.status()).isEqualTo(2);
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
    void aTracedServerIsComparedWithAPlainOne() throws Exception {
        assume(Tool.WRK, Tool.TASKSET);
        assertThat(bench("tracing", "--connections=4", "--smoke")
                        .successfulOut()
                        .lines())
                .anyMatch(line -> line.matches("\\| serve-4( \\| [\\d.,]+){3} \\|"));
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
