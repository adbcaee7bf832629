package dev.treadle.internal.config;

import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a number with a unit. A bare number is refused, since its unit would be a guess. */
final class Quantities {
    /** Three decimals are refused too: 1.000 is a thousand in much of the world. */
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,2})?|\\.\\d{1,2})\\h*([a-z]+)");

    private Quantities() {}

    static OptionalLong millis(String text) {
        Matcher parts = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
        if (!parts.matches()) return OptionalLong.empty();
        return times(
                parts,
                switch (parts.group(2)) {
                    case "ms", "millis", "milliseconds" -> 1;
                    case "s", "sec", "secs", "second", "seconds" -> 1000;
                    case "m", "min", "mins", "minute", "minutes" -> 60_000;
                    case "h", "hr", "hour", "hours" -> 3_600_000;
                    default -> 0;
                });
    }

    /** Units are powers of 1,024, as in {@code -Xmx}. */
    static OptionalLong bytes(String text) {
        Matcher parts = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
        if (!parts.matches()) return OptionalLong.empty();
        return times(
                parts,
                switch (parts.group(2)) {
                    case "k", "kb", "ki", "kib" -> 1 << 10;
                    case "m", "mb", "mi", "mib" -> 1 << 20;
                    case "g", "gb", "gi", "gib" -> 1 << 30;
                    default -> 0;
                });
    }

    private static OptionalLong times(Matcher parts, long unit) {
        return unit == 0
                ? OptionalLong.empty()
                : OptionalLong.of(Math.round(Double.parseDouble(parts.group(1)) * unit));
    }
}
