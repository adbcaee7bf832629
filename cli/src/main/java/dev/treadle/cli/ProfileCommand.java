package dev.treadle.cli;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "profile", description = "Write a profile for go tool pprof.")
@SuppressWarnings({"FieldCanBeFinal", "NullAway.Init"}) // Picocli sets the fields.
final class ProfileCommand implements Runnable {
    private enum Kind {
        GOROUTINE,
        THREADCREATE,
        BLOCK,
        MUTEX,
        GOROUTINELEAK
    }

    @Mixin
    private Target target = new Target();

    @Parameters(
            index = "1",
            paramLabel = "KIND",
            description = "goroutine, threadcreate, block, mutex or goroutineleak.")
    private Kind kind;

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "The file, such as block.pb.gz.")
    private Path file;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            converter = Numbers.Millis.class,
            description = "How long to record block and mutex. By default 5.")
    private long millis = 5000;

    @Option(
            names = "--rate",
            paramLabel = "N",
            converter = Numbers.Positive.class,
            description =
                    "For block, record each wait of N ns and shorter ones in proportion; by default 10000. For mutex, one wait in N; by default 1.")
    private @Nullable Long rate;

    @Option(names = "--free", description = Inquiry.Leaks.FREE_HELP)
    private boolean free;

    @Override
    public void run() {
        Map<String, String> options = new HashMap<>();
        options.put("kind", kind.name().toLowerCase(Locale.ROOT));
        options.put("millis", String.valueOf(millis));
        options.put("free", String.valueOf(free));
        if (rate != null) options.put("rate", rate.toString());
        Output.save(file, out -> target.call("profile", options, out));
    }
}
