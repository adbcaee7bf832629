package dev.treadle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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
        description = "Measure Treadle beside Go and the stock JDK, in turns, and print the ratios and their goals.",
        footer = {"", "treadle bench micro [JMH-ARGS...] runs the JMH benchmarks."},
        subcommands = {OrdinaryCommand.class, AtomicsCommand.class, TracingCommand.class},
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
                    "Any of ${COMPLETION-CANDIDATES}. The default is treadle,go, and agent,jdk,go for the rows that are compared with the JDK.")
    List<Peer> peers = new ArrayList<>();

    @Option(names = "--base", paramLabel = "JAR", description = "Run another build's treadle.jar in the same turns.")
    @Nullable
    Path base;

    @Option(
            names = "--jvms",
            paramLabel = "N",
            description = "New processes for each peer. Each row has its own default.")
    @Nullable
    Integer jvms;

    @Option(names = "--warm-ups", paramLabel = "N", description = "Rounds to discard in each process.")
    @Nullable
    Integer warmUps;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Rounds to keep in each process, or in all where each needs a new one.")
    @Nullable
    Integer rounds;

    @Option(names = "--chart", paramLabel = "FILE", description = "Draw the row mixed in this SVG file.")
    @Nullable
    Path chart;

    @Option(
            names = "-J",
            paramLabel = "FLAG",
            description = "A JVM flag for treadle, library, agent and base: -J-Xmx4g.")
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
        Plan asked = Plan.ONCE.with(jvms, warmUps, rounds);
        if (asked.jvms() < 1 || asked.rounds() < 1 || asked.warmUps() < 0) {
            throw new TypeConversionException("--jvms and --rounds must be at least 1, and --warm-ups at least 0");
        }
        List<Row> rows = rowNames.isEmpty()
                ? DEFAULT_ROWS
                : rowNames.stream()
                        .flatMap(name -> named(name).stream())
                        .distinct()
                        .toList();
        if (chart != null) checkChart(chart, rows);
        for (Row row : rows) row.tools().forEach(Tool::require);
        Map<Peer, Map<Peer, List<String>>> tables = prepare(rows);
        String conditions = conditions(tables.values().stream().anyMatch(commands -> commands.containsKey(Peer.GO)));
        var options = new Turns.Options(shared.smoke, verbose, Perf.supports(Perf.INSTRUCTIONS));
        System.out.println(conditions + "\n" + legend(options));

        boolean failed = false;
        for (var entry : tables.entrySet()) {
            var table = new Table(List.copyOf(entry.getValue().keySet()), entry.getKey())
                    .withGoals()
                    .withCosts(options.instructions());
            System.out.println("\n" + table.header());
            for (Row row : rows) {
                if (row.yardstick() != entry.getKey()) continue;
                try {
                    report(row, new Turns(row, planOf(row), entry.getValue(), options).measure(), table, conditions);
                } catch (BenchException e) {
                    System.err.println("treadle bench: " + e.getMessage());
                    failed = true;
                }
            }
        }
        return failed ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    /** Builds all peers before any is measured. Returns their commands, in a table for each yardstick. */
    private Map<Peer, Map<Peer, List<String>>> prepare(List<Row> rows) throws IOException, InterruptedException {
        if (base == null && peers.contains(Peer.BASE))
            throw new TypeConversionException("the peer base needs --base JAR");
        Build other = base == null ? null : Build.of(base);
        var tables = new LinkedHashMap<Peer, Map<Peer, List<String>>>();
        for (Row row : rows) {
            Map<Peer, List<String>> commands = tables.computeIfAbsent(row.yardstick(), _ -> new LinkedHashMap<>());
            for (Peer peer : peersOf(row)) {
                if (peer != Peer.BASE && !commands.containsKey(peer))
                    commands.put(peer, peer.prepare(Build.own(), flags));
            }
            if (other != null)
                commands.put(Peer.BASE, Peer.firstOfOurs(commands.keySet()).prepare(other, flags));
        }
        return tables;
    }

    private Plan planOf(Row row) {
        if (shared.smoke) return Plan.ONCE;
        if (row.hosting().keepsProcess()) return row.plan().with(jvms, warmUps, rounds);
        return row.plan().with(jvms == null ? rounds : jvms, null, null);
    }

    private void report(Row row, List<Series> figures, Table table, String conditions) {
        for (Series series : figures) System.out.println(table.line(series));
        if (row.name().equals("loops")) System.out.println(table.summary(row.name(), figures));
        if (chart == null || !row.name().equals(MixedChart.ROW)) return;
        String note = shared.smoke ? "a smoke run, whose figures mean nothing" : conditions;
        try {
            Files.writeString(chart, MixedChart.draw(figures.get(0), figures.get(1), note));
        } catch (IOException e) {
            throw new BenchException("cannot write the chart: " + e);
        }
    }

    private void checkChart(Path file, List<Row> rows) {
        if (rows.stream()
                .noneMatch(
                        row -> row.name().equals(MixedChart.ROW) && peersOf(row).containsAll(MixedChart.PEERS))) {
            throw new TypeConversionException("--chart needs the row mixed, with the peers agent, jdk and go");
        }
        if (Files.isDirectory(file) || !Files.isDirectory(file.toAbsolutePath().resolveSibling("."))) {
            throw new TypeConversionException("--chart needs a file in a directory that exists");
        }
    }

    private static String legend(Turns.Options options) {
        String method = options.smoke()
                ? "A smoke run: the results are checked, and the figures mean nothing."
                : "Medians; less is better, but for jobs done. CPU time is in (), and a ratio's interval in [], before its"
                        + " confidence. A ? marks a goal that lies in the interval.";
        if (options.instructions()) return method;
        return method + "\nInstructions: "
                + (Tool.PERF.isInstalled() ? "not supported by perf here." : "found no perf.");
    }

    private List<Peer> peersOf(Row row) {
        if (!peers.isEmpty()) return peers;
        List<Peer> usual = row.yardstick() == Peer.JDK ? JdkRows.DEFAULT_PEERS : Rows.DEFAULT_PEERS;
        return usual.stream().filter(peer -> !row.without().contains(peer)).toList();
    }

    private static String conditions(boolean withGo) throws IOException, InterruptedException {
        String go =
                withGo ? ", " + Tool.output(List.of("go", "env", "GOVERSION")).strip() : "";
        return "%d cores, %s %s, JDK %s%s"
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        Runtime.version(),
                        go);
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
