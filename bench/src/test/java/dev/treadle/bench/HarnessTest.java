package dev.treadle.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The harness, with shell scripts as its peers. */
@Timeout(60)
class HarnessTest {
    private static final Row PINGPONG = Rows.ALL.getFirst();
    private static final Turns.Options PLAIN = new Turns.Options(false, false, false);

    @Test
    void peersTakeTurnsInNewProcessesAndTheWarmUpsOnlyGiveTheCosts(@TempDir Path directory) throws Exception {
        Path log = directory.resolve("log");
        // Each round takes the next of the times in $2, and allocates 24 bytes for each operation.
        String script = """
                name=$1 bytes=0; set -- $2
                while read step size; do
                  if [ $step = allocated ]; then echo 1 $bytes; continue; fi
                  printf $name >>"$0"; echo $(($1 * size)) $size; shift; bytes=$((bytes + 24 * size))
                done""";
        var commands = new LinkedHashMap<Peer, List<String>>();
        commands.put(Peer.TREADLE, List.of("sh", "-c", script, log.toString(), "t", "900 30 10 80"));
        commands.put(Peer.JDK, List.of("sh", "-c", script, log.toString(), "j", "900 20 20 20"));

        Series series = new Turns(PINGPONG, new Plan(2, 1, 3), commands, PLAIN)
                .measure()
                .getFirst();

        assertThat(series.own(Peer.TREADLE).orElseThrow().median().figure()).isEqualTo(30);
        assertThat(series.ratio(Peer.TREADLE, Peer.JDK).orElseThrow().median().figure())
                .isEqualTo(1.5);
        assertThat(series.costs().get(Peer.JDK)).extracting(Cost::bytes).containsExactly(24.0, 24.0);
        assertThat(Files.readString(log)).isEqualTo("tjjt".repeat(4));
    }

    @Test
    void aWrongResultEndsTheRow() {
        assertThatThrownBy(() -> measure("while read step size; do echo 1 $((size - 1)); done"))
                .hasMessage("go failed in pingpong: pingpong gave 399999, but the right result is 400000");
    }

    @Test
    void aPeerThatDiesEndsTheRow() {
        assertThatThrownBy(() -> measure("while read step size && [ $step = allocated ]; do echo 1 1; done; exit 3"))
                .hasMessageContaining("it exited with 3 during pingpong");
    }

    @Test
    void theTableGivesRatiosWhereThereAreAny() {
        var series = new Series(PINGPONG.figures().getFirst());
        series.add(Peer.TREADLE, 0, new Sample(150, 400));
        series.add(Peer.GO, 0, new Sample(100, 200));
        series.add(Peer.JDK, 0, Sample.NEVER);
        series.add(Peer.BASE, 0, Sample.of(300));
        series.add(Peer.TREADLE, new Cost(16, 700));
        var table = new Table(List.of(Peer.TREADLE, Peer.GO, Peer.JDK, Peer.BASE), Peer.GO);
        assertThat(squeeze(table.withCosts(true).line(series)))
                .isEqualTo(
                        "| pingpong | ns/hand-off | 150 (400) | 100 (200) | never | 300 | 1.50 (2.00) | - | 3.00 | 0.50"
                                + " | 16.0; -; -; - | 700; -; -; - |");
    }

    /** The ranks and levels are those of any table of the sign test. */
    @ParameterizedTest
    @CsvSource({"3, 1, 3, 0.75", "5, 1, 5, 0.9375", "10, 2, 9, 0.9785", "20, 6, 15, 0.9586"})
    void theIntervalIsTheSignTests(int count, double low, double high, double confidence) {
        Estimate estimate = Estimate.of(
                IntStream.rangeClosed(1, count).mapToObj(Sample::of).toList().reversed());
        assertThat(List.of(estimate.low(), estimate.high())).containsExactly(low, high);
        assertThat(estimate.confidence()).isCloseTo(confidence, within(1e-4));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mixed-long      | 110 120 124    | 1.25: met
            mixed-long      | 110 120 130    | 1.25: met?
            mixed-long      | 120 130 140    | 1.25: **missed**?
            saturated-long  | 20 30 35       | at least 0.4: **missed**
            start           | 230 240 250    | 120 more: **missed** at 140 [130, 150] 75%
            burst-at-once   | 1 2 3          | in all: met
            """)
    void aGoalIsJudgedByTheMedianAndDoubtedByTheInterval(String figure, String agent, String verdict) {
        Series series = against100(
                figure,
                Stream.of(agent.split(" ")).mapToDouble(Double::parseDouble).toArray());
        assertThat(Goal.of(figure).orElseThrow().judge(series, Peer.JDK)).endsWith(verdict);
    }

    @Test
    void likeFiguresAreSummedUp() {
        var table = new Table(List.of(Peer.AGENT, Peer.JDK), Peer.JDK).withGoals();
        assertThat(squeeze(table.summary("loops", List.of(against100("loops-a", 800), against100("loops-b", 200)))))
                .isEqualTo("""
                        | loops-mean | geometric | 400 | 100 | 4.00 | 1.03: **missed** |
                        | loops-worst | a | 800 | 100 | 8.00 | 1.1: **missed** |""");
    }

    @Test
    void eachFigureOfARowKeepsItsOwnSamples() throws Exception {
        Row.Part two = (peer, _) -> peer.ask("two", 0).results().stream()
                .map(result -> Sample.of(result.doubleValue()))
                .toList();
        var figures = List.of(new Row.Figure("a", ""), new Row.Figure("b", ""));
        var row = new Row("two", figures, Row.Hosting.WARMED, List.of(two));
        String script = "n=0; while read step size; do [ $step != two ] || n=$((n + 1)); echo 1 $n $((n + 10)); done";

        List<Series> all =
                new Turns(row, new Plan(1, 0, 2), Map.of(Peer.GO, List.of("sh", "-c", script)), PLAIN).measure();

        assertThat(all.get(0).samples().get(Peer.GO)).containsExactly(List.of(Sample.of(1), Sample.of(2)));
        assertThat(all.get(1).samples().get(Peer.GO)).containsExactly(List.of(Sample.of(11), Sample.of(12)));
    }

    @Test
    void theChartsBarsAreToScale() {
        Series series = against100("mixed-short", 5);
        series.add(Peer.GO, 0, Sample.of(50));
        assertThat(MixedChart.draw(series, series, "a < b"))
                .containsSubsequence("width=\"9\"", ">5.0 ms<", "width=\"180\"", ">100 ms<", "width=\"90\"", ">50 ms<")
                .contains("a &lt; b");
    }

    @Test
    void readsTheReportOfPerf() {
        assertThat(Perf.parse("1200,,cpu_core/instructions/,5,100.00,,\n34,,cpu_atom/instructions/,5,100.00,,\n"))
                .isEqualTo(1234);
        assertThat(Perf.parse("<not supported>,,instructions,0,100.00,,\n")).isNaN();
    }

    /** The kernel itself counts page faults, so this needs no counter in the processor. */
    @Test
    void perfCountsARunningPeer() throws Exception {
        assumeTrue(Perf.supports("page-faults"), "perf cannot count here");
        String script = "read step; echo 1 1; read step; echo 1 $(echo 1); read end";
        try (var peer = new PeerProcess(List.of("sh", "-c", script))) {
            peer.ask("begin", 0);
            try (var perf = new Perf("page-faults", peer.pid())) {
                peer.ask("fork", 0);
                assertThat(perf.stop()).isPositive();
            }
        }
    }

    @Test
    void peersThatDidDifferentWorkEndTheRun() throws Exception {
        var checksums = new Checksums();
        try (var first = new PeerProcess(List.of("sh", "-c", "read step; echo 1 7; read end"));
                var second = new PeerProcess(List.of("sh", "-c", "read step; echo 1 8; read end"))) {
            checksums.check(first, "burst", 1);
            assertThatThrownBy(() -> checksums.check(second, "burst", 1))
                    .hasMessage("burst gave 8, but an earlier turn gave 7");
        }
    }

    /** The agent's figures, each from a process of its own, where the JDK's is always 100. */
    private static Series against100(String figure, double... agent) {
        var series = new Series(new Row.Figure(figure, "ms"));
        for (int jvm = 0; jvm < agent.length; jvm++) {
            series.add(Peer.AGENT, jvm, Sample.of(agent[jvm]));
            series.add(Peer.JDK, jvm, Sample.of(100));
        }
        return series;
    }

    private static String squeeze(String lines) {
        return lines.replaceAll(" +", " ");
    }

    @Test
    void readsTheReportOfWrk() {
        String report = "     90%  41.00us\n     99%    1.25s \n  5120 requests in 1.00s, 215.00KB read\n";
        assertThat(Wrk.parse(report)).isEqualTo(new Wrk(5120, 1250));
        assertThat(Wrk.parse(report.replace("1.25s ", "500.00us"))).isEqualTo(new Wrk(5120, 0.5));
        assertThatThrownBy(() -> Wrk.parse(report + "  Socket errors: connect 0, read 2, write 0, timeout 0\n"))
                .hasMessageContaining("read 2");
    }

    private static void measure(String script) throws Exception {
        new Turns(PINGPONG, Plan.ONCE, Map.of(Peer.GO, List.of("sh", "-c", script)), PLAIN).measure();
    }
}
