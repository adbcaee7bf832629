package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.cli.trace.Views;
import dev.treadle.internal.config.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "view",
        description = {
            "Turn an execution trace into a page, a summary or a Perfetto trace, or check it.",
            "The page is one file that needs no network. It takes up to 5 million events; choose a window of a longer"
                    + " recording."
        })
final class ViewCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "A recording, from treadle run --trace or treadle trace.")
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
        var views = new Views(file, Math.round(from * 1e9), Math.round(to * 1e9), ViewCommand::say);
        try {
            return show(views) ? ExitCode.OK : ExitCode.SOFTWARE;
        } catch (UncheckedIOException e) {
            throw new Failure("cannot view " + file, Objects.requireNonNull(e.getCause()));
        } catch (Views.Refusal e) {
            throw new Failure(String.valueOf(e.getMessage()));
        } catch (OutOfMemoryError e) {
            throw new Failure("there is too little memory for " + file + ". Choose a window with --from and --to.");
        }
    }

    private boolean show(Views views) {
        if (summary || check) {
            List<String> lines = new ArrayList<>();
            boolean held = summary ? lines.addAll(views.summary()) : views.check(line -> lines.add(Text.inert(line)));
            if (output == null) lines.forEach(System.out::println);
            else save(output, out -> out.write((String.join("\n", lines) + "\n").getBytes(UTF_8)));
            return held;
        }
        String sibling =
                String.valueOf(file.getFileName()).replaceFirst("\\.jfr$", "") + (perfetto ? ".json" : ".html");
        Path target = output == null ? file.resolveSibling(sibling) : output;
        save(target, perfetto ? views::perfetto : views::page);
        if (output == null) say("wrote " + target);
        return true;
    }

    private void save(Path target, Output.Producer producer) {
        Output.save(target, out -> {
            if (Files.exists(target) && Files.exists(file) && Files.isSameFile(target, file)) {
                throw new IOException("it is the recording itself");
            }
            producer.writeTo(out);
        });
    }

    private static void say(String message) {
        System.err.println("treadle: " + Text.inert(message));
    }
}
