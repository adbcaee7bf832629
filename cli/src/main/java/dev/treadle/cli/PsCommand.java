package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.control.Protocol;
import dev.treadle.internal.diag.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "ps", description = "List this user's programs that run on Treadle.")
@SuppressWarnings("FieldCanBeFinal") // Picocli sets the fields.
final class PsCommand implements Runnable {
    private static final Duration PATIENCE = Duration.ofSeconds(3);
    private static final String COLUMNS = "%8s %11s %8s %9s  %s%n";

    @Mixin
    private SocketDirectory directory = new SocketDirectory();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    /** The counts are null if the process does not answer. */
    private record Row(
            long pid,
            @Nullable Long goroutines,
            @Nullable Long threads,
            @Nullable Long maxProcs,
            String program) {
        Json json() {
            var row = new Json().put("pid", pid).put("goroutines", goroutines).put("threads", threads);
            return row.put("maxProcs", maxProcs).put("program", goroutines == null ? null : program);
        }

        void print() {
            if (goroutines == null) System.out.printf(COLUMNS, pid, "-", "-", "-", program);
            else System.out.printf(COLUMNS, pid, goroutines, threads, maxProcs, Text.inert(program));
        }
    }

    @Override
    public void run() {
        Path sockets = directory.path();
        List<Row> rows;
        try {
            rows = Protocol.processes(sockets).stream()
                    .gather(Gatherers.mapConcurrent(64, process -> ask(sockets, process.pid())))
                    .flatMap(Optional::stream)
                    .toList();
        } catch (IOException e) {
            throw new Failure("cannot list " + sockets, e);
        }
        if (json) {
            System.out.println(
                    new Json().put("processes", rows.stream().map(Row::json).toList()));
        } else {
            System.out.printf(COLUMNS, "PID", "GOROUTINES", "THREADS", "MAXPROCS", "PROGRAM");
            rows.forEach(Row::print);
        }
    }

    private static Optional<Row> ask(Path sockets, long pid) {
        var answer = new ByteArrayOutputStream();
        try (var connection = Connection.open(pid, Protocol.socket(sockets, pid), "ps", Map.of(), PATIENCE)) {
            connection.copyTo(answer);
        } catch (IOException nobodyListens) {
            return Optional.empty(); // The socket is a killed program's, and another process now has its id.
        } catch (Failure e) {
            return Optional.of(new Row(pid, null, null, null, "(does not answer)"));
        }
        String[] words = answer.toString(UTF_8).split(" ", 4);
        return Optional.of(
                new Row(pid, Long.valueOf(words[0]), Long.valueOf(words[1]), Long.valueOf(words[2]), words[3]));
    }
}
