package dev.treadle.internal.config;

import java.util.HexFormat;

/** Keeps users' text from acting on a terminal or forging a log line. */
public final class Text {
    private Text() {}

    /** Returns the text with each control character written as an escape. */
    public static String inert(String text) {
        var result = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            if (Character.isISOControl(next))
                result.append("\\x").append(HexFormat.of().toHexDigits((byte) next));
            else result.append(next);
        }
        return result.toString();
    }
}
