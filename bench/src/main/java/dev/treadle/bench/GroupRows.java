package dev.treadle.bench;

import static dev.treadle.bench.Row.Hosting.FRESH;

import dev.treadle.bench.PeerProcess.Answer;
import dev.treadle.bench.Row.Figure;
import java.util.List;
import java.util.stream.IntStream;

/** The rows of scheduling groups, which only Treadle runs, and only when they are named. */
final class GroupRows {
    static final List<Row> ALL = Limits.ours(
            split("long"),
            split("short"),
            split("requests"),
            split("mixed"),
            split("few"),
            row(
                    "groups-cpu",
                    1e3,
                    new Figure("groups-cpu", "charged / known"),
                    new Figure("groups-cpu-worst", "% off")),
            background("loops"),
            background("jobs"),
            Rows.serve("groups-serve", 1),
            Rows.serve("groups-serve", 256));

    private GroupRows() {}

    private static Row split(String kind) {
        return row("groups-" + kind, 1e3, new Figure("groups-" + kind, "work of 3 / of 1"));
    }

    private static Row background(String kind) {
        String name = "groups-beside-" + kind;
        return row(name, 1e6, new Figure(name, "p99 ms more"), new Figure(name + "-cpu", "cores"));
    }

    /** The step of the same name gives each figure as a whole number, times {@code scale}. */
    private static Row row(String name, double scale, Figure... figures) {
        return new Row(name, List.of(figures), FRESH, List.of((peer, smoke) -> {
            Calibration.tell(peer, smoke);
            Answer answer = peer.ask(name, Rows.scale(1500, smoke));
            return IntStream.range(0, figures.length)
                    .mapToObj(i -> Sample.of(answer.result(i) / scale))
                    .toList();
        }));
    }
}
