package dev.treadle.cli.trace;

import java.util.Locale;

/** Writes numbers for people, in ASCII, which every terminal shows. */
final class Units {
    private Units() {}

    static String time(long nanos) {
        if (nanos == 0) return "0";
        if (nanos < 1_000) return nanos + " ns";
        if (nanos < 1_000_000) return String.format(Locale.ROOT, "%.1f us", nanos / 1e3);
        if (nanos < 1_000_000_000) return String.format(Locale.ROOT, "%.1f ms", nanos / 1e6);
        return String.format(Locale.ROOT, "%.3f s", nanos / 1e9);
    }

    /** A moment, as {@code --from} takes it. */
    static String instant(long nanos) {
        return seconds(nanos) + " s";
    }

    static String seconds(long nanos) {
        return String.format(Locale.ROOT, "%.6f", nanos / 1e9);
    }

    static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }
}
