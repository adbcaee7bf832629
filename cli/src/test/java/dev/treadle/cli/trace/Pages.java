package dev.treadle.cli.trace;

import dev.treadle.cli.Browser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Makes the viewer's pages, and opens them. */
final class Pages {
    private Pages() {}

    /** Returns the address of a new page in the directory. */
    static String write(Path directory, Path recording, Window window) throws IOException {
        Path page = Files.createTempFile(directory, "", ".html");
        try (var out = Files.newOutputStream(page)) {
            new Views(recording, window.from(), window.to(), _ -> {}).page(out);
        }
        return page.toUri().toString();
    }

    /** Loads the page anew, even if only the fragment differs from that of the one on show. */
    static void open(Browser browser, String address) {
        // Firefox takes the old page's late change of its address for the end of this navigation.
        browser.script("void (window.app?.address.flush(), delete document.body.dataset.ready)");
        browser.open(address.replaceFirst("\\.html[^#]*", ".html?" + System.nanoTime()));
        browser.find("body[data-ready]");
    }

    /** Moves the pointer to the middle of the lane that the expression gives. */
    static void pointAt(Browser browser, String lane) {
        int down = (int) browser.number("app.timeline.middle(" + lane + ") - app.timeline.height / 2");
        browser.actions().moveToElement(browser.find("#timeline"), 0, down).perform();
    }
}
