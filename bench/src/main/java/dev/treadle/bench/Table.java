package dev.treadle.bench;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** Lays the results out as Markdown, a line at a time: each peer's figure, then its ratio to the yardstick's. */
record Table(List<Peer> peers, Peer yardstick) {
    String header() {
        var titles = new ArrayList<>(List.of("row", "unit"));
        for (Peer peer : peers) titles.add(peer.toString());
        for (Peer peer : compared()) titles.add(peer + " / " + yardstick);
        return layOut(titles) + "\n" + layOut(titles).replaceAll("[^|]", "-");
    }

    String line(Series series) {
        var cells =
                new ArrayList<>(List.of(series.figure().name(), series.figure().unit()));
        for (Peer peer : peers) cells.add(cell(series.median(peer)));
        for (Peer peer : compared()) cells.add(ratio(series.ratios(peer, yardstick)));
        return layOut(cells);
    }

    /** Returns two lines that sum up the ratios of a row's like figures. */
    String summary(String row, List<Series> all) {
        return summary(row + "-mean", "geometric", all, Table::geometricMean) + "\n"
                + summary(row + "-worst", "", all, ratios -> ratios.max().orElseThrow());
    }

    static String cell(@Nullable Sample sample) {
        if (sample == null) return "-";
        if (Double.isInfinite(sample.figure())) return "never";
        return number(sample.figure()) + (Double.isFinite(sample.cpu()) ? " (" + number(sample.cpu()) + ")" : "");
    }

    private String summary(String name, String unit, List<Series> all, ToDoubleFunction<DoubleStream> combine) {
        var cells = new ArrayList<>(List.of(name, unit));
        for (Peer _ : peers) cells.add("-");
        for (Peer peer : compared()) {
            List<List<Sample>> ratios =
                    all.stream().map(series -> series.ratios(peer, yardstick)).toList();
            DoubleStream medians = ratios.stream().map(Sample::median).mapToDouble(Sample::figure);
            cells.add(ratios.stream().anyMatch(List::isEmpty) ? "-" : number(combine.applyAsDouble(medians)));
        }
        return layOut(cells);
    }

    private static double geometricMean(DoubleStream values) {
        return Math.exp(values.map(Math::log).average().orElseThrow());
    }

    /** The median of the rounds' ratios, with their range where no CPU time takes the room. */
    private static String ratio(List<Sample> ratios) {
        if (ratios.isEmpty()) return "-";
        Sample median = Sample.median(ratios);
        if (!Double.isFinite(median.figure())) return "-";
        DoubleSummaryStatistics range =
                ratios.stream().mapToDouble(Sample::figure).summaryStatistics();
        if (ratios.size() == 1 || Double.isFinite(median.cpu())) return cell(median);
        return cell(median) + " [" + number(range.getMin()) + ", " + cell(Sample.of(range.getMax())) + "]";
    }

    private List<Peer> compared() {
        return peers.stream()
                .filter(peer -> peer != yardstick && peers.contains(yardstick))
                .toList();
    }

    private static String number(double value) {
        int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 0.1 || value == 0 ? 2 : 3;
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }

    private String layOut(List<String> cells) {
        var line = new StringBuilder("| %-18s | %-16s |".formatted(cells.get(0), cells.get(1)));
        for (int column = 2; column < cells.size(); column++) {
            line.append((column < 2 + peers.size() ? " %13s |" : " %17s |").formatted(cells.get(column)));
        }
        return line.toString();
    }
}
