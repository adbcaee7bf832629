package dev.treadle.cli.trace;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import tools.jackson.core.JacksonException;

/** What {@code treadle view} makes of a recording. It is public for that command only, and may change in any release. */
public final class Views {
    private final Path file;
    private final Window window;
    private final Consumer<String> warnings;

    /** Takes the window in nanoseconds from the recording's start. */
    public Views(Path file, long from, long to, Consumer<String> warnings) {
        this.file = file;
        this.window = new Window(from, to);
        this.warnings = warnings;
    }

    /** Writes the self-contained page. */
    public void page(OutputStream out) throws IOException {
        page(out, Page.MOST_STEPS);
    }

    void page(OutputStream out, int mostSteps) throws IOException {
        var page = new Page(mostSteps);
        try {
            page.write(replay(page), String.valueOf(file.getFileName()), out);
        } catch (Page.TooLargeException e) {
            String fits = "--from " + Units.seconds(window.from()) + " --to " + Units.seconds(e.time - 1_000);
            throw new Refusal("a page takes " + Units.count(mostSteps) + " events, and " + file + " has more. "
                    + (e.time - 1_000 > window.from() ? "Choose a window such as " + fits + ", or use" : "Use")
                    + " --summary or --perfetto, which take any size.");
        }
    }

    /** Writes Trace Event JSON. */
    public void perfetto(OutputStream out) throws IOException {
        try {
            var perfetto = new Perfetto(out);
            perfetto.finish(replay(perfetto));
        } catch (JacksonException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
        }
    }

    /** Returns the analysis as lines of text. */
    public List<String> summary() {
        var analysis = new Analysis();
        Replay replay = replay(analysis);
        analysis.finish();
        return new Summary(replay, analysis).lines();
    }

    /** Prints what the checker finds, and tells whether the rules held. */
    public boolean check(Consumer<String> out) {
        Replay replay = replay();
        replay.verdict().forEach(out);
        return replay.checker.violations.isEmpty();
    }

    private Replay replay(Step.Listener... listeners) {
        try {
            Replay replay = new Replay(window, listeners).run(file);
            replay.warnings().forEach(warnings);
            return replay;
        } catch (IOException e) {
            throw new UncheckedIOException(e); // Unchecked, so that the caller can tell it from a failure to write.
        }
    }

    /** Says why a recording makes no page, and what to do. */
    public static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;

        private Refusal(String message) {
            super(message);
        }
    }
}
