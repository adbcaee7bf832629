package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "ps", description = "List the programs that run on Treadle: this user's, or for root everyone's.")
@SuppressWarnings("FieldCanBeFinal") // Picocli sets the fields.
final class PsCommand implements Runnable {
    static final Duration PATIENCE = Duration.ofSeconds(3);
    private static final int ANSWER_SECONDS = 20;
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
        List<Row> rows = directory.list().stream()
                .gather(Gatherers.mapConcurrent(64, PsCommand::ask))
                .flatMap(Optional::stream)
                .toList();
        if (json) {
            System.out.println(
                    new Json().put("processes", rows.stream().map(Row::json).toList()));
        } else {
            System.out.printf(COLUMNS, "PID", "GOROUTINES", "THREADS", "MAXPROCS", "PROGRAM");
            rows.forEach(Row::print);
        }
    }

    private static Optional<Row> ask(Endpoint endpoint) {
        long pid = endpoint.pid();
        try (var connection = Connection.open(endpoint, "ps", Map.of(), PATIENCE)) {
            // Another user's process could keep root's list from ever ending.
            var _ = CompletableFuture.runAsync(
                    connection::close, CompletableFuture.delayedExecutor(ANSWER_SECONDS, TimeUnit.SECONDS));
            byte[] line = connection.next();
            String[] words = new String(line == null ? new byte[0] : line, UTF_8).split(" ", 4);
            if (words.length == 4) {
                return Optional.of(
                        new Row(pid, Long.valueOf(words[0]), Long.valueOf(words[1]), Long.valueOf(words[2]), words[3]));
            }
        } catch (IOException nobodyListens) {
            return Optional.empty(); // The socket is a killed program's, and another process now has its id.
        } catch (Failure | NumberFormatException e) {
            // It is listed all the same.
        }
        return Optional.of(new Row(pid, null, null, null, "(does not answer)"));
    }
}
