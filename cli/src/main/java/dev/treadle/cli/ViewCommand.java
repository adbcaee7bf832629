package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.cli.profile.FlamePage;
import dev.treadle.cli.trace.Views;
import dev.treadle.internal.config.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "view",
        description = {
            "Turn an execution trace into a page, a summary or a Perfetto trace, or check it. Or turn a profile"
                    + " into a flame graph.",
            "The page is one file that needs no network. It takes up to 5 million events; choose a window of a longer"
                    + " recording."
        })
final class ViewCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "FILE",
            description = "A recording, from treadle run --trace or treadle trace; or a profile.")
    private Path file = Path.of("");

    @Option(
            names = {"-o", "--output"},
            paramLabel = "OUT",
            description = "Where to write. By default FILE with .html or .json, and for text the standard output.")
    private @Nullable Path output;

    @Option(names = "--summary", description = "Print where the goroutines' time went.")
    private boolean summary;

    @Option(names = "--perfetto", description = "Write Trace Event JSON.")
    private boolean perfetto;

    @Option(names = "--check", description = "Replay it against the scheduler's rules. Exit with 1 if one is broken.")
    private boolean check;

    @Option(names = "--from", paramLabel = "SECONDS", description = "Begin this long after the recording's start.")
    private double from;

    @Option(names = "--to", paramLabel = "SECONDS", description = "End this long after the recording's start.")
    private double to = Double.POSITIVE_INFINITY;

    @Override
    public Integer call() {
        if ((summary ? 1 : 0) + (perfetto ? 1 : 0) + (check ? 1 : 0) > 1) {
            throw new Failure("choose one of --summary, --perfetto and --check.");
        }
        if (!(from >= 0 && to > from)) throw new Failure("--from must be 0 or more, and --to more than that.");
        var progress = ProgressLine.start("Reading", 0);
        try (progress) {
            if (isProfile()) {
                drawProfile(progress);
                return ExitCode.OK;
            }
            var views =
                    new Views(file, Math.round(from * 1e9), Math.round(to * 1e9), warning -> say(progress, warning));
            return show(views, progress) ? ExitCode.OK : ExitCode.SOFTWARE;
        } catch (IOException e) {
            throw new Failure("cannot view " + file, e);
        } catch (UncheckedIOException e) {
            throw new Failure("cannot view " + file, Objects.requireNonNull(e.getCause()));
        } catch (Views.Refusal e) {
            throw new Failure(String.valueOf(e.getMessage()));
        } catch (OutOfMemoryError e) {
            throw new Failure("there is too little memory for " + file + ". Choose a window with --from and --to.");
        }
    }

    /** Profiles are gzipped, and recordings are not. */
    private boolean isProfile() throws IOException {
        if (!Files.isRegularFile(file)) return false;
        try (InputStream in = Files.newInputStream(file)) {
            return (in.read() | (in.read() << 8)) == GZIPInputStream.GZIP_MAGIC;
        }
    }

    private void drawProfile(ProgressLine progress) throws IOException {
        if (summary || perfetto || check || from > 0 || to < Double.POSITIVE_INFINITY) {
            throw new Failure(file + " is gzipped, as a profile is, and a profile takes no option but -o.");
        }
        try (InputStream in = Files.newInputStream(file)) {
            var page = new FlamePage(in);
            saveBeside("(\\.pb|\\.pprof)?(\\.gz)?$", ".html", progress, out -> page.write(name(), out));
        }
    }

    private boolean show(Views views, ProgressLine progress) {
        if (summary || check) {
            List<String> lines = new ArrayList<>();
            boolean held = summary ? lines.addAll(views.summary()) : views.check(line -> lines.add(Text.inert(line)));
            progress.close();
            if (output == null) lines.forEach(System.out::println);
            else save(output, out -> out.write((String.join("\n", lines) + "\n").getBytes(UTF_8)));
            return held;
        }
        saveBeside("\\.jfr$", perfetto ? ".json" : ".html", progress, perfetto ? views::perfetto : views::page);
        return true;
    }

    /** Writes to the file of {@code -o}, or else to the input's sibling with another ending. */
    private void saveBeside(String oldEnding, String newEnding, ProgressLine progress, Output.Producer producer) {
        Path target = output == null ? file.resolveSibling(name().replaceFirst(oldEnding, "") + newEnding) : output;
        save(target, producer);
        if (output == null) say(progress, "wrote " + target);
    }

    private String name() {
        return String.valueOf(file.getFileName());
    }

    private void save(Path target, Output.Producer producer) {
        Output.save(target, out -> {
            if (Files.exists(target) && Files.exists(file) && Files.isSameFile(target, file)) {
                throw new IOException("it is the recording itself");
            }
            producer.writeTo(out);
        });
    }

    private static void say(ProgressLine progress, String message) {
        progress.close();
        System.err.println("treadle: " + Text.inert(message));
    }
}
