package dev.treadle.bench;

import static java.util.stream.Collectors.joining;

import dev.treadle.bench.Row.Figure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Lays the results out as Markdown, a line at a time: each peer's figure, then its ratio to the yardstick's. */
final class Table {
    private static final String NONE = "-";

    private final List<Peer> peers;
    private final Peer yardstick;
    private final List<Column> columns = new ArrayList<>();

    /** @param width negative for a column that is aligned to the left */
    private record Column(String title, int width, Function<Series, String> cell) {}

    /** {@link Peer#BASE} is compared with the first of Treadle's own peers, which it stands beside. */
    Table(List<Peer> peers, Peer yardstick) {
        this.peers = peers;
        this.yardstick = yardstick;
        columns.add(new Column("row", -18, series -> series.figure().name()));
        columns.add(new Column("unit", -16, series -> series.figure().unit()));
        for (Peer peer : peers) {
            columns.add(new Column(
                    peer.toString(),
                    13,
                    series -> series.own(peer)
                            .map(estimate -> cell(estimate.median()))
                            .orElse(NONE)));
        }
        for (Peer peer : peers) {
            if (peer != yardstick && peers.contains(yardstick)) addRatio(peer, yardstick);
        }
        if (peers.contains(Peer.BASE)) addRatio(Peer.firstOfOurs(peers), Peer.BASE);
    }

    Table withGoals() {
        columns.add(new Column(
                "goal",
                -18,
                series -> Goal.of(series.figure().name())
                        .map(goal -> goal.judge(series, yardstick))
                        .orElse(NONE)));
        return this;
    }

    Table withCosts(boolean instructions) {
        addCost("bytes/op", Cost::bytes);
        if (instructions) addCost("instructions/op", Cost::instructions);
        return this;
    }

    String header() {
        String titles = layOut(Column::title);
        return titles + "\n" + titles.replaceAll("[^|]", "-");
    }

    String line(Series series) {
        return layOut(column -> column.cell().apply(series));
    }

    /** Returns two lines that sum up a row's like figures. The worst is that of the peer that has the goals. */
    String summary(String row, List<Series> all) {
        Series worst = all.stream().max(Comparator.comparingDouble(this::rank)).orElseThrow();
        String which = worst.figure().name().replace(row + "-", "");
        String mean = line(Series.geometricMean(new Figure(row + "-mean", "geometric"), all));
        if (Double.isNaN(rank(worst))) return mean;
        return mean + "\n" + line(new Series(new Figure(row + "-worst", which), worst.samples(), Map.of()));
    }

    static String cell(Sample sample) {
        return number(sample.figure()) + (Double.isFinite(sample.cpu()) ? " (" + number(sample.cpu()) + ")" : "");
    }

    static String interval(Estimate estimate) {
        String median = cell(estimate.median());
        if (estimate.confidence() == 0) return median;
        return "%s [%s, %s] %d%%"
                .formatted(
                        median,
                        number(estimate.low()),
                        number(estimate.high()),
                        Math.round(100 * estimate.confidence()));
    }

    static String number(double value) {
        if (Double.isInfinite(value)) return "never";
        double size = Math.abs(value);
        int decimals = size >= 100 ? 0 : size >= 10 ? 1 : size >= 0.1 || size == 0 ? 2 : 3;
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }

    private double rank(Series series) {
        return series.ratio(yardstick.subject(), yardstick)
                .map(estimate -> estimate.median().figure())
                .orElse(Double.NaN);
    }

    private void addRatio(Peer peer, Peer other) {
        columns.add(new Column(
                peer + " / " + other,
                28,
                series -> series.ratio(peer, other)
                        .filter(estimate -> Double.isFinite(estimate.median().figure()))
                        .map(Table::interval)
                        .orElse(NONE)));
    }

    private void addCost(String title, ToDoubleFunction<Cost> part) {
        String names = peers.stream().map(Peer::toString).collect(joining("; ", title + ": ", ""));
        columns.add(new Column(
                names,
                names.length(),
                series -> series.costs().isEmpty()
                        ? NONE
                        : peers.stream()
                                .map(peer -> series.costs().getOrDefault(peer, List.of()))
                                .map(costs -> costs.isEmpty() ? NONE : number(Sample.median(costs, part)))
                                .collect(joining("; "))));
    }

    private String layOut(Function<Column, String> text) {
        return columns.stream()
                .map(column -> String.format("%" + column.width() + "s", text.apply(column)))
                .collect(joining(" | ", "| ", " |"));
    }
}
