package dev.treadle.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The harness, with shell scripts as its peers. */
@Timeout(60)
class HarnessTest {
    private static final Row PINGPONG = Rows.ALL.getFirst();

    @Test
    void peersTakeTurnsAndTheMedianLeavesOutTheWarmUps(@TempDir Path directory) throws Exception {
        Path log = directory.resolve("log");
        // The first answer is to the step before any round; then come one warm-up and three rounds.
        String script = "for cost in 0 900 $2; do read step size; [ $step = heap ] || printf $1 >>\"$0\";"
                + " echo $((cost * size)) $size; done; read end";
        var commands = new LinkedHashMap<Peer, List<String>>();
        commands.put(Peer.TREADLE, List.of("sh", "-c", script, log.toString(), "t", "30 10 80"));
        commands.put(Peer.GO, List.of("sh", "-c", script, log.toString(), "g", "20 20 20"));

        Series series =
                new Turns(commands, 1, 3, false, false).measure(PINGPONG).getFirst();

        assertThat(series.median(Peer.TREADLE).figure()).isEqualTo(30);
        assertThat(series.median(Peer.GO).figure()).isEqualTo(20);
        assertThat(Files.readString(log)).isEqualTo("tg" + "gt" + "tg" + "gt");
    }

    @Test
    void aWrongResultEndsTheRun() {
        assertThatThrownBy(() -> measure("while read step size; do echo 1 $((size - 1)); done"))
                .hasMessage("go failed in pingpong: pingpong gave 1999999, but the right result is 2000000");
    }

    @Test
    void aPeerThatDiesEndsTheRun() {
        assertThatThrownBy(() -> measure("read step; echo 1 1; read step; exit 3"))
                .hasMessageContaining("it exited with 3 during pingpong");
    }

    @Test
    void theTableGivesRatiosToGoWhereThereAreAny() {
        var table = new Table(List.of(Peer.TREADLE, Peer.GO, Peer.JDK, Peer.AGENT), Peer.GO);
        String line = table.line(new Series(
                PINGPONG.figures().getFirst(),
                Map.of(
                        Peer.TREADLE, List.of(new Sample(150, 400)),
                        Peer.GO, List.of(new Sample(100, 200)),
                        Peer.JDK, List.of(Sample.NEVER))));
        assertThat(line.replaceAll(" +", " "))
                .isEqualTo("| pingpong | ns/hand-off | 150 (400) | 100 (200) | never | - | 1.50 (2.00) | - | - |");
    }

    @Test
    void aRatioIsTheMedianOfTheRoundsRatiosAndLikeFiguresAreSummedUp() {
        var table = new Table(List.of(Peer.AGENT, Peer.JDK), Peer.JDK);
        Series uneven = agentAndJdk(List.of(20.0, 40.0, 90.0), List.of(10.0, 40.0, 30.0));
        Series slow = agentAndJdk(List.of(8.0), List.of(1.0));
        assertThat(table.line(uneven).replaceAll(" +", " ")).isEqualTo("| a | ms | 40.0 | 30.0 | 2.00 [1.00, 3.00] |");
        assertThat(table.summary("loops", List.of(uneven, slow)).replaceAll(" +", " "))
                .isEqualTo("| loops-mean | geometric | - | - | 4.00 |\n| loops-worst | | - | - | 8.00 |");
    }

    @Test
    void eachFigureOfARowKeepsItsOwnSamples() throws Exception {
        Row.Part two = (peer, _) -> peer.ask("two", 0).results().stream()
                .map(result -> Sample.of(result.doubleValue()))
                .toList();
        var figures = List.of(new Row.Figure("a", ""), new Row.Figure("b", ""));
        String script = "n=0; while read step size; do echo 1 $n $((n + 10)); n=$((n + 1)); done";

        List<Series> all = new Turns(Map.of(Peer.GO, List.of("sh", "-c", script)), 0, 2, false, false)
                .measure(new Row("two", figures, Row.Hosting.WARMED, List.of(two)));

        assertThat(all.get(0).rounds().get(Peer.GO)).containsExactly(Sample.of(1), Sample.of(2));
        assertThat(all.get(1).rounds().get(Peer.GO)).containsExactly(Sample.of(11), Sample.of(12));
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

    private static Series agentAndJdk(List<Double> agent, List<Double> jdk) {
        return new Series(
                new Row.Figure("a", "ms"),
                Map.of(
                        Peer.AGENT, agent.stream().map(Sample::of).toList(),
                        Peer.JDK, jdk.stream().map(Sample::of).toList()));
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
        new Turns(Map.of(Peer.GO, List.of("sh", "-c", script)), 0, 1, false, false).measure(PINGPONG);
    }
}
