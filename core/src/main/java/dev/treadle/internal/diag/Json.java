package dev.treadle.internal.diag;

import java.util.Collection;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** One JSON object, on one line of ASCII. The core depends on no library. */
public final class Json {
    private final StringJoiner members = new StringJoiner(",", "{", "}");

    /** Adds a member, unless its value is null. Whatever JSON has no type for becomes its text. */
    public Json put(String name, @Nullable Object value) {
        if (value != null) members.add(quote(name) + ":" + encode(value));
        return this;
    }

    @Override
    public String toString() {
        return members.toString();
    }

    private static String encode(Object value) {
        if (value instanceof Json || value instanceof Number || value instanceof Boolean) return value.toString();
        if (!(value instanceof Collection<?> items)) return quote(value.toString());
        var array = new StringJoiner(",", "[", "]");
        for (Object item : items) array.add(encode(item));
        return array.toString();
    }

    private static String quote(String text) {
        var quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            if (next == '"' || next == '\\') quoted.append('\\').append(next);
            else if (next >= ' ' && next <= '~') quoted.append(next);
            else quoted.append("\\u%04x".formatted((int) next));
        }
        return quoted.append('"').toString();
    }
}
