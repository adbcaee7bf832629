package dev.treadle.cli;

import dev.treadle.cli.profile.FlamePage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

@Command(name = "profile", description = "Write a profile, as a flame graph or for go tool pprof.")
@SuppressWarnings({"FieldCanBeFinal", "NullAway.Init"}) // Picocli sets the fields.
final class ProfileCommand implements Runnable {
    private static final String KINDS = "cpu, wall, block, mutex, goroutine, goroutineleak or threadcreate";
    private static final List<String> OF_A_PERIOD = List.of("cpu", "wall", "block", "mutex");
    private static final List<String> OF_A_MOMENT = List.of("goroutine", "goroutineleak", "threadcreate");

    @Parameters(
            arity = "1..2",
            paramLabel = "[PID] KIND",
            hideParamSyntax = true,
            description = {"PID: " + Target.PID_HELP, "KIND: " + KINDS + "."})
    private List<String> words;

    @Mixin
    private SocketDirectory directory = new SocketDirectory();

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "A flame graph if it ends in .html, and otherwise pprof, as in cpu.pb.gz.")
    private Path file;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            converter = Numbers.Millis.class,
            description = "How long to record cpu, wall, block and mutex. By default 5.")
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

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        String kind = words.getLast().strip().toLowerCase(Locale.ROOT);
        if (!OF_A_PERIOD.contains(kind) && !OF_A_MOMENT.contains(kind)) {
            throw misuse("'" + words.getLast() + "' is no KIND of profile. End with " + KINDS + ".");
        }
        if (rate != null && !kind.equals("block") && !kind.equals("mutex")) {
            throw misuse("--rate is for block and mutex, not for " + kind + ".");
        }
        var target = new Target(directory, pid());
        boolean drawn = file.toString().toLowerCase(Locale.ROOT).matches("(?s).*\\.html?");
        Output.save(file, out -> {
            if (drawn) draw(target, kind, out);
            else fetch(target, kind, out);
        });
    }

    private @Nullable Long pid() {
        if (words.size() > 2) throw misuse("give one PID and one KIND, not " + String.join(" ", words) + ".");
        try {
            return words.size() == 1 ? null : new Numbers.Pid().convert(words.getFirst());
        } catch (TypeConversionException e) {
            throw misuse(e.getMessage() + ".");
        }
    }

    private void draw(Target target, String kind, OutputStream out) throws IOException {
        var pprof = new ByteArrayOutputStream();
        fetch(target, kind, pprof);
        new FlamePage(new ByteArrayInputStream(pprof.toByteArray()))
                .write("Process " + target.pid() + ", " + kind + " profile", out);
    }

    private void fetch(Target target, String kind, OutputStream out) {
        Map<String, String> options = new HashMap<>();
        options.put("kind", kind);
        options.put("millis", String.valueOf(millis));
        options.put("free", String.valueOf(free));
        if (rate != null) options.put("rate", rate.toString());
        try (Connection connection = target.connect("profile", options);
                var _ = ProgressLine.start("Profiling", OF_A_PERIOD.contains(kind) ? millis : 0)) {
            connection.copyTo(out);
        }
    }

    private ParameterException misuse(String message) {
        return new ParameterException(spec.commandLine(), message);
    }
}
