package dev.treadle.dist;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** The text that a reader of the docs would paste. */
final class Docs {
    private Docs() {}

    /** Returns the first block in a language that follows a heading. */
    static String block(String page, String heading, String language) throws IOException {
        var block = Pattern.compile("(?ms)^#+ " + Pattern.quote(heading) + "$.*?^```" + language + "\n(.*?)^```")
                .matcher(Files.readString(Path.of("../docs", page)));
        if (!block.find()) throw new AssertionError(page + " has no " + language + " under " + heading);
        return block.group(1);
    }
}
