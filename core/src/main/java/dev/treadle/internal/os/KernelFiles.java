package dev.treadle.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** Reads the text files of {@code /proc} and {@code /sys}, any of which may be missing, hidden or gone by now. */
final class KernelFiles {
    private KernelFiles() {}

    /** Returns an empty text for a file that cannot be read. */
    static String read(Path file) {
        try (var in = new FileInputStream(file.toFile())) {
            return new String(in.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            return "";
        }
    }

    static List<String> lines(Path file) {
        String text = read(file);
        return text.isEmpty() ? List.of() : List.of(text.split("\n", 0));
    }

    /** Returns the first word after the key in the line that starts with it, or an empty text. */
    static String valueOf(String key, List<String> lines) {
        for (String line : lines) {
            if (line.startsWith(key))
                return line.substring(key.length()).strip().replace('\t', ' ').split(" ", 2)[0];
        }
        return "";
    }

    /** Returns nothing for words such as {@code max} and {@code unlimited}. */
    static OptionalLong number(String word) {
        try {
            return OptionalLong.of(Long.parseLong(word));
        } catch (NumberFormatException e) {
            return OptionalLong.empty();
        }
    }
}
