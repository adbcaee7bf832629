package dev.treadle.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lays the results out as Markdown, a line at a time: each peer's figure, then its ratio to Go's. */
record Table(List<Peer> peers) {
    String header() {
        var titles = new ArrayList<>(List.of("row", "unit"));
        for (Peer peer : peers) titles.add(peer.toString());
        for (Peer peer : compared()) titles.add(peer + " / go");
        return layOut(titles) + "\n" + layOut(titles).replaceAll("[^|]", "-");
    }

    String line(Row row, Map<Peer, Sample> medians) {
        var cells = new ArrayList<>(List.of(row.name(), row.unit()));
        for (Peer peer : peers) cells.add(cell(medians.get(peer)));
        Sample yardstick = medians.get(Peer.GO);
        for (Peer peer : compared()) {
            Sample own = medians.get(peer);
            Sample ratio = own == null || yardstick == null ? null : own.over(yardstick);
            boolean comparable = ratio != null && Double.isFinite(ratio.figure()) && ratio.figure() > 0;
            cells.add(cell(comparable ? ratio : null));
        }
        return layOut(cells);
    }

    static String cell(@Nullable Sample sample) {
        if (sample == null) return "-";
        if (Double.isInfinite(sample.figure())) return "never";
        return number(sample.figure()) + (Double.isFinite(sample.cpu()) ? " (" + number(sample.cpu()) + ")" : "");
    }

    private List<Peer> compared() {
        return peers.stream()
                .filter(peer -> peer != Peer.GO && peers.contains(Peer.GO))
                .toList();
    }

    private static String number(double value) {
        int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 0.1 || value == 0 ? 2 : 3;
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }

    private static String layOut(List<String> cells) {
        var line = new StringBuilder("| %-16s | %-14s |".formatted(cells.get(0), cells.get(1)));
        for (String cell : cells.subList(2, cells.size())) line.append(" %13s |".formatted(cell));
        return line.toString();
    }
}
