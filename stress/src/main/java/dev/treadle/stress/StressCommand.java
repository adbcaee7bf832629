package dev.treadle.stress;

import dev.treadle.diagnostics.FlightRecorder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code treadle stress}. */
@Command(
        name = "treadle stress",
        description = {
            "Mix every kind of work from a seed, and check that nothing is lost, doubled or stuck.",
            "It resizes between 1, 2, 8 and 64 Ps, unless GOMAXPROCS is set. Give JVM flags first, as in -J-XX:+UseZGC."
        },
        sortOptions = false)
final class StressCommand implements Callable<Integer> {
    private static final int TRACE_BYTES = 32 << 20;

    @Option(names = "--seconds", paramLabel = "N", description = "How long to run (${DEFAULT-VALUE}).")
    int seconds = 60;

    @Option(names = "--seed", paramLabel = "N", description = "Decides the work, though not how it interleaves.")
    long seed = new Random().nextInt(1_000_000);

    @Option(names = "--trace", paramLabel = "FILE", description = "Save the last seconds, for treadle view --check.")
    @Nullable
    Path trace;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    @Spec
    @Nullable
    CommandSpec spec;

    static void main(String[] args) {
        System.exit(new CommandLine(new StressCommand()).execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException, ExecutionException {
        if (seconds < 1) {
            throw new ParameterException(Objects.requireNonNull(spec).commandLine(), "--seconds must be at least 1");
        }
        var soak = new Soak(seed, Duration.ofSeconds(seconds));
        if (trace == null) return soak.run(0) ? 0 : 1;
        try (var recorder = FlightRecorder.start(Duration.ofSeconds(10), TRACE_BYTES)) {
            boolean passed = soak.run(TRACE_BYTES);
            recorder.save(trace);
            return passed ? 0 : 1;
        }
    }
}
