package dev.treadle.bench;

import static dev.treadle.bench.Row.Hosting.FRESH;
import static dev.treadle.bench.Row.Hosting.LAUNCHED;
import static dev.treadle.bench.Row.Hosting.WARMED;

import dev.treadle.bench.PeerProcess.Answer;
import dev.treadle.bench.Row.Figure;
import dev.treadle.bench.Row.Part;
import dev.treadle.bench.peer.JdkSync;
import dev.treadle.bench.peer.Loop;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rows that are compared with the stock JDK. The JVM's peers all run the same code, on plain virtual threads. */
final class JdkRows {
    static final List<Peer> DEFAULT_PEERS = List.of(Peer.AGENT, Peer.JDK, Peer.GO);

    static final List<Row> ALL = List.of(
            loops(),
            sync(),
            onlyOnTheJvm(new Row("start", "ms", LAUNCHED, (program, _) -> Sample.of(program.awaitExit() / 1e6)))
                    .by(Plan.fresh(20)),
            traffic(
                    "burst",
                    JdkRows::burst,
                    new Figure("burst-time", "mean ms"),
                    new Figure("burst-at-once", "most in progress")),
            traffic("mixed", JdkRows::mixed, new Figure("mixed-short", "p99 ms"), new Figure("mixed-long", "mean ms")),
            traffic(
                    "settled",
                    JdkRows::settled,
                    new Figure("settled-short", "p99 ms"),
                    new Figure("settled-long", "mean ms")),
            traffic(
                            "saturated",
                            JdkRows::saturated,
                            new Figure("saturated-long", "jobs done"),
                            new Figure("saturated-short", "jobs done"))
                    .by(Plan.fresh(2)));

    private static final Checksums CHECKSUMS = new Checksums();

    private JdkRows() {}

    private static Row loops() {
        List<Figure> figures = Stream.of(Loop.values())
                .map(loop -> new Figure(loop.step(), "CPU ms"))
                .toList();
        List<Part> parts = Stream.of(Loop.values())
                .<Part>map(loop -> (peer, smoke) -> {
                    int passes = Math.max(Rows.scale(loop.passes(), smoke), 1);
                    Sample cpu = millis(CHECKSUMS.check(peer, loop.step(), passes), 1);
                    return List.of(cpu.among((double) passes * Loop.threads()));
                })
                .toList();
        return onlyOnTheJvm(new Row("loops", figures, WARMED, parts)).by(new Plan(5, 3, 2));
    }

    private static Row sync() {
        var figures = new ArrayList<Figure>();
        var parts = new ArrayList<Part>();
        for (JdkSync primitive : JdkSync.values()) {
            figures.add(new Figure(primitive.step(), "ns/operation"));
            parts.add((peer, smoke) -> {
                int size = Rows.scale(primitive.operations(), smoke);
                return List.of(Rows.each(peer.check(primitive.step(), size, size), size));
            });
        }
        return onlyOnTheJvm(new Row("jdk-sync", figures, WARMED, parts)).by(new Plan(5, 7, 5));
    }

    private static Row onlyOnTheJvm(Row row) {
        return row.against(Peer.JDK).lackedBy(Peer.GO, Peer.KOTLIN, Peer.LIBRARY);
    }

    private static Row traffic(String name, Part round, Figure... figures) {
        Part calibrated = (peer, smoke) -> {
            Calibration.tell(peer, smoke);
            return round.measure(peer, smoke);
        };
        return new Row(name, List.of(figures), FRESH, List.of(calibrated))
                .against(Peer.JDK)
                .lackedBy(Peer.KOTLIN, Peer.LIBRARY);
    }

    private static List<Sample> burst(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        Answer answer = CHECKSUMS.check(peer, "burst", Rows.scale(150, smoke));
        return List.of(millis(answer, 1), count(answer, 2));
    }

    private static List<Sample> mixed(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        // Under a quota, Go and the JVM count cores differently.
        int cores = Runtime.getRuntime().availableProcessors();
        peer.check("cores", cores, cores);
        Answer answer = CHECKSUMS.check(peer, "mixed", Rows.scale(12_000, smoke));
        return List.of(millis(answer, 1), millis(answer, 2));
    }

    /** As {@code mixed}, but the load does not meet the JVM's start. No goroutine has computed yet. */
    private static List<Sample> settled(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        peer.check("spawn", 1000, 1000);
        Thread.sleep(Rows.scale(2000, smoke));
        return mixed(peer, smoke);
    }

    private static List<Sample> saturated(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        Answer answer = CHECKSUMS.check(peer, "saturated", Rows.scale(6000, smoke));
        return List.of(count(answer, 1), count(answer, 2));
    }

    private static Sample millis(Answer answer, int index) {
        return Sample.of(answer.result(index) / 1e6);
    }

    private static Sample count(Answer answer, int index) {
        return Sample.of((double) answer.result(index));
    }
}
