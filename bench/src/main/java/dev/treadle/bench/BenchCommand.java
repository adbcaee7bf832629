package dev.treadle.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** {@code treadle bench}. The method is in {@code docs/benchmarks.md}. */
@Command(
        name = "treadle bench",
        description = "Measure Treadle beside Go, the stock JDK and Kotlin, in turns, and print the ratios.",
        footer = {
            "",
            "treadle bench micro [JMH-ARGS...] runs the JMH benchmarks.",
            "treadle bench atomics counts locks and atomic writes."
        },
        subcommands = OrdinaryCommand.class,
        sortOptions = false,
        abbreviateSynopsis = true)
final class BenchCommand implements Callable<Integer> {
    private static final List<Row> DEFAULT_ROWS =
            Stream.concat(Rows.ALL.stream(), JdkRows.ALL.stream()).toList();

    @Parameters(
            paramLabel = "ROW",
            split = ",",
            completionCandidates = RowNames.class,
            description =
                    "Any of ${COMPLETION-CANDIDATES}. The default is all but the last four, which are sets of further rows.")
    List<String> rowNames = new ArrayList<>();

    @Option(
            names = "--peers",
            paramLabel = "PEER",
            split = "\\s*,\\s*",
            splitSynopsisLabel = ",",
            description =
                    "Any of ${COMPLETION-CANDIDATES}. The default is treadle,go,jdk,kotlin, and agent,treadle,jdk,go for the rows that are compared with the JDK.")
    List<Peer> peers = new ArrayList<>();

    @Option(names = "--warm-ups", paramLabel = "N", description = "Rounds to discard (${DEFAULT-VALUE}).")
    int warmUps = 3;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds to take the median of (${DEFAULT-VALUE}).")
    int rounds = 5;

    @Option(names = "-J", paramLabel = "FLAG", description = "A JVM flag for treadle, library and agent: -J-Xmx4g.")
    List<String> flags = new ArrayList<>();

    @Option(names = "--verbose", description = "Print each round on standard error.")
    boolean verbose;

    @Mixin
    SharedOptions shared = new SharedOptions();

    static void main(String[] args) {
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
        System.exit(new CommandLine(new BenchCommand())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, _, _) -> {
                    boolean misuse = failure instanceof TypeConversionException;
                    if (!misuse && !(failure instanceof BenchException)) throw failure;
                    System.err.println("treadle bench: " + failure.getMessage());
                    return misuse ? ExitCode.USAGE : ExitCode.SOFTWARE;
                })
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (rounds < 1 || warmUps < 0) {
            throw new TypeConversionException("--rounds must be at least 1, and --warm-ups at least 0");
        }
        List<Row> rows = rowNames.isEmpty()
                ? DEFAULT_ROWS
                : rowNames.stream()
                        .flatMap(name -> named(name).stream())
                        .distinct()
                        .toList();
        for (Row row : rows) row.tools().forEach(Tool::require);
        // One table for each peer that ratios are taken against. All peers are built before any is measured.
        var tables = new LinkedHashMap<Peer, Map<Peer, List<String>>>();
        for (Row row : rows) {
            Map<Peer, List<String>> commands = tables.computeIfAbsent(row.yardstick(), _ -> new LinkedHashMap<>());
            for (Peer peer : peersOf(row)) {
                if (!commands.containsKey(peer)) commands.put(peer, peer.prepare(flags));
            }
        }

        System.out.print(conditions(tables.values().stream().anyMatch(commands -> commands.containsKey(Peer.GO))));
        for (var entry : tables.entrySet()) {
            var turns = new Turns(
                    entry.getValue(), shared.smoke ? 0 : warmUps, shared.smoke ? 1 : rounds, shared.smoke, verbose);
            var table = new Table(List.copyOf(entry.getValue().keySet()), entry.getKey());
            System.out.println("\n" + table.header());
            for (Row row : rows) {
                if (row.yardstick() != table.yardstick()) continue;
                List<Series> figures = turns.measure(row);
                for (Series series : figures) System.out.println(table.line(series));
                if (row.parts().size() > 1) System.out.println(table.summary(row.name(), figures));
            }
        }
        return ExitCode.OK;
    }

    private List<Peer> peersOf(Row row) {
        if (!peers.isEmpty()) return peers;
        List<Peer> usual = row.yardstick() == Peer.JDK ? JdkRows.DEFAULT_PEERS : Rows.DEFAULT_PEERS;
        return usual.stream().filter(peer -> !row.without().contains(peer)).toList();
    }

    private String conditions(boolean withGo) throws IOException, InterruptedException {
        String go =
                withGo ? ", " + Tool.output(List.of("go", "env", "GOVERSION")).strip() : "";
        String method = shared.smoke
                ? "A smoke run: the results are checked, and the figures mean nothing."
                : "Medians of " + rounds
                        + "; less is better, but for jobs done. CPU time is in (), and the range of the rounds' ratios in [].";
        return "%d cores, %s %s, JDK %s%s%n%s%n"
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        Runtime.version(),
                        go,
                        method);
    }

    private static List<Row> named(String typed) {
        String name = typed.strip();
        if (name.equalsIgnoreCase("edges")) return Limits.EDGES;
        if (name.equalsIgnoreCase("scale")) return Limits.SCALE;
        if (name.equalsIgnoreCase("hogs")) return Rows.HOGS;
        List<Row> all = Stream.of(DEFAULT_ROWS, Rows.HOGS, GroupRows.ALL, Limits.EDGES, Limits.SCALE)
                .flatMap(List::stream)
                .toList();
        List<Row> rows =
                all.stream().filter(row -> name.equalsIgnoreCase(row.name())).toList();
        if (rows.isEmpty()) {
            rows = all.stream()
                    .filter(row -> name.equalsIgnoreCase(row.name().replaceFirst("-.*", "")))
                    .toList();
        }
        if (rows.isEmpty()) {
            throw new TypeConversionException("there is no row " + name.replaceAll("\\p{Cc}", "?") + ". The rows are "
                    + String.join(", ", new RowNames()) + ".");
        }
        return rows;
    }

    static final class RowNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.concat(DEFAULT_ROWS.stream().map(Row::name), Stream.of("hogs", "groups", "edges", "scale"))
                    .iterator();
        }
    }
}
