package dev.treadle.cli;

import java.io.OutputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that the program answers in text or JSON, under the same name. */
@SuppressWarnings({"FieldCanBeFinal", "NullAway.Init"}) // Picocli sets the fields.
abstract class Inquiry implements Runnable {
    @Mixin
    Target target = new Target();

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Spec
    private CommandSpec spec;

    abstract Map<String, Object> options();

    /** Returns how long the program watches before it answers. */
    long watchMillis() {
        return 0;
    }

    @Override
    public void run() {
        copyTo(Output.STANDARD);
    }

    final void copyTo(OutputStream out) {
        try (Connection connection = connect(Map.of())) {
            connection.copyTo(out, ProgressLine.start(watchMillis() > 0 ? "Watching" : "Examining", watchMillis()));
        }
    }

    final Connection connect(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(more);
        options().forEach((name, value) -> all.put(name, value.toString()));
        all.put("json", String.valueOf(json));
        Connection connection = target.connect(spec.name(), all);
        connection.expectText();
        return connection;
    }

    /** One that answers round after round. */
    abstract static class Repeating extends Inquiry {
        @Option(
                names = "--interval",
                paramLabel = "SECONDS",
                converter = Numbers.Interval.class,
                description = "By default 1.")
        long millis = 1000;

        @Option(
                names = {"-n", "--count"},
                paramLabel = "N",
                converter = Numbers.Positive.class,
                description = "Stop after N rounds.")
        long count = Long.MAX_VALUE;
    }

    @Command(name = "schedtrace", description = "Print the scheduler's state at intervals, until interrupted.")
    static final class SchedTrace extends Repeating {
        @Option(names = "--detail", description = "Add a line for each P, M and goroutine.")
        private boolean detail;

        @Option(
                names = {"-o", "--output"},
                paramLabel = "FILE",
                description = "Write to this file.")
        private @Nullable Path file;

        @Override
        Map<String, Object> options() {
            return Map.of("detail", detail, "millis", millis, "count", count);
        }

        @Override
        public void run() {
            try (Connection connection = connect(Map.of())) {
                if (file == null) connection.copyTo(Output.STANDARD);
                else Output.stream(file, connection::copyTo);
            }
        }
    }

    @Command(name = "dump", description = "Print every goroutine's stack, and why it waits.")
    static final class Dump extends Inquiry {
        @Option(names = "--group", description = "Fold equal stacks, commonest first.")
        private boolean group;

        @Override
        Map<String, Object> options() {
            return Map.of("group", group);
        }
    }

    @Command(
            name = "leaks",
            description = {
                "Find partial deadlocks, and goroutines that can never wake.",
                "It runs a full collection, which pauses the program, and a few more on a small heap.",
                "It clears weak references to what only waiting goroutines hold, so nothing can wake them through those."
            })
    static final class Leaks extends Inquiry {
        static final String FREE_HELP = "Let the collector free the leaked goroutines, and what only they hold. ZGC and"
                + " Shenandoah prove nothing without this.";

        @Option(
                names = "--older-than",
                paramLabel = "SECONDS",
                converter = Numbers.Millis.class,
                description = "Suspect waits with no timeout from this age. By default 60.")
        private long millis = 60_000;

        @Option(names = "--free", description = FREE_HELP)
        private boolean free;

        @Override
        Map<String, Object> options() {
            return Map.of("millis", millis, "free", free);
        }
    }

    @Command(name = "metrics", description = "Print the scheduler's metrics.")
    static final class Metrics extends Inquiry {
        @Option(
                names = "--seconds",
                paramLabel = "N",
                converter = Numbers.Millis.class,
                description = "Sample latencies for this long first. By default 1.")
        private long millis = 1000;

        @Override
        Map<String, Object> options() {
            return Map.of("millis", millis);
        }

        @Override
        long watchMillis() {
            return millis;
        }
    }

    @Command(name = "doctor", description = "Watch for a few seconds, and say what is wrong and where.")
    static final class Doctor extends Inquiry {
        @Option(
                names = "--seconds",
                paramLabel = "N",
                converter = Numbers.Millis.class,
                description = "From 1 to 3600. By default 3.")
        private long millis = 3000;

        @Option(names = "--gc", description = "Prove leaks too, with the full collection of treadle leaks.")
        private boolean collects;

        @Override
        Map<String, Object> options() {
            return Map.of("millis", millis, "collect", collects);
        }

        @Override
        long watchMillis() {
            return millis;
        }
    }
}
