package dev.treadle.bench;

import java.util.List;
import java.util.Locale;

/** Draws the row {@code mixed} as SVG: a panel of bars for each figure, on a linear scale from zero. */
final class MixedChart {
    static final String ROW = "mixed";
    static final List<Peer> PEERS = List.of(Peer.AGENT, Peer.JDK, Peer.GO);

    private static final List<String> NAMES = List.of("Treadle", "Stock JDK", "Go");
    private static final int LABEL_WIDTH = 84;
    private static final int LONGEST_BAR = 180;
    private static final int LINE_HEIGHT = 34;

    /** It has a background of its own, so that it is legible even where the page's theme is not the browser's. */
    @SuppressWarnings("InlineFormatString")
    private static final String FRAME = """
            <svg xmlns="http://www.w3.org/2000/svg" width="780" height="250" viewBox="0 0 780 250" role="img">
            <title>Latency of short and long requests on Treadle, the stock JDK and Go</title>
            <style>
            text { font: 14px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
            .head { font-weight: 600 } .note { font-size: 12px; fill: #59636e }
            .card { fill: #ffffff; stroke: #d1d9e0 } .ours { fill: #0969da } .theirs { fill: #8c959f }
            @media (prefers-color-scheme: dark) {
              text { fill: #f0f6fc } .note { fill: #9198a1 }
              .card { fill: #0d1117; stroke: #3d444d } .ours { fill: #4493f8 } .theirs { fill: #6e7681 }
            }
            </style>
            <rect class="card" x="0.5" y="0.5" width="779" height="249" rx="6"/>
            %s%s<text class="note" x="24" y="208">1,000 requests a second, of which the long ones fill 70%% of the cores. Shorter bars are better. Treadle is plain -javaagent.</text>
            <text class="note" x="24" y="228">%s</text>
            </svg>
            """;

    private MixedChart() {}

    /** @param conditions the machine and the versions */
    static String draw(Series shortP99, Series longMean, String conditions) {
        int runs = shortP99.samples().getOrDefault(Peer.AGENT, List.of()).size();
        String note =
                "treadle bench mixed: " + (runs == 1 ? "one run" : "medians of " + runs + " runs") + "; " + conditions;
        return FRAME.formatted(
                panel(24, "Short requests (50 µs): 99th percentile", shortP99),
                panel(408, "Long requests (40 to 150 ms): mean", longMean),
                note.replace("&", "&amp;").replace("<", "&lt;"));
    }

    private static String panel(int left, String title, Series series) {
        double[] millis = PEERS.stream()
                .mapToDouble(peer -> series.own(peer).orElseThrow().median().figure())
                .toArray();
        double most = 0;
        for (double value : millis) most = Math.max(most, value);
        var svg = new StringBuilder(text("head", left, 40, title));
        for (int i = 0; i < millis.length; i++) {
            boolean ours = PEERS.get(i) == Peer.AGENT;
            int top = 66 + i * LINE_HEIGHT;
            int length = (int) Math.max(Math.round(LONGEST_BAR * millis[i] / most), 1);
            svg.append(text(ours ? "head" : "", left, top + 17, NAMES.get(i)));
            svg.append(String.format(
                    Locale.ROOT,
                    "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"24\"/>%n",
                    ours ? "ours" : "theirs",
                    left + LABEL_WIDTH,
                    top,
                    length));
            String value = String.format(Locale.ROOT, millis[i] < 10 ? "%.1f ms" : "%,.0f ms", millis[i]);
            svg.append(text(ours ? "head" : "", left + LABEL_WIDTH + length + 8, top + 17, value));
        }
        return svg.toString();
    }

    private static String text(String style, int x, int y, String words) {
        return "<text class=\"" + style + "\" x=\"" + x + "\" y=\"" + y + "\">" + words + "</text>\n";
    }
}
