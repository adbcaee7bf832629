package dev.treadle.bench;

import dev.treadle.bench.PeerProcess.Answer;
import dev.treadle.bench.ordinary.Program;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** {@code treadle bench ordinary}. Unlike in the other rows, a failure is a result: it goes in the table and the run goes on. */
@Command(
        name = "ordinary",
        description = "Time plain Java programs on the stock JDK and under plain -javaagent, in turns.",
        sortOptions = false)
final class OrdinaryCommand implements Callable<Integer> {
    private static final List<Peer> PEERS = List.of(Peer.JDK, Peer.AGENT);
    private static final Duration STUCK_AFTER = Duration.ofMinutes(1);

    @Parameters(
            paramLabel = "PROGRAM",
            split = ",",
            description = "Any of ${COMPLETION-CANDIDATES}. The default is all.")
    List<Program> programs = new ArrayList<>();

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds to take the median of (${DEFAULT-VALUE}).")
    int rounds = 3;

    @Mixin
    SharedOptions shared = new SharedOptions();

    @Override
    public Integer call() throws InterruptedException {
        if (rounds < 1) throw new TypeConversionException("--rounds must be at least 1");
        var table = new Table(PEERS, Peer.JDK);
        System.out.println(table.header().replace("\n", " failures |\n") + "----------|");
        boolean failed = false;
        for (Program program : programs.isEmpty() ? List.of(Program.values()) : programs) {
            var failures = new TreeMap<String, Integer>();
            String line = table.line(measure(program, failures));
            String notes = failures.entrySet().stream()
                    .map(failure -> failure.getValue() + " on " + failure.getKey())
                    .collect(Collectors.joining("; "));
            System.out.printf("%s %-8s |%n", line, notes.isEmpty() ? "none" : notes);
            failed |= !failures.isEmpty();
        }
        return failed ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private static List<String> command(Peer peer, Program program) {
        // The heaps are sized for two jobs at a time, and the stock JDK runs one on each core that it sees.
        var command = new ArrayList<>(
                List.of(Peer.java(), program.heapFlag(), "-XX:ActiveProcessorCount=2", "-XX:+ExitOnOutOfMemoryError"));
        if (peer == Peer.AGENT) command.add("-javaagent:" + Build.own().jar());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Program.class.getName()));
        return command;
    }

    /** A round that fails never finishes its work, and is counted in {@code failures}. */
    private Series measure(Program program, Map<String, Integer> failures) throws InterruptedException {
        var series = new Series(new Row.Figure(program.toString(), "ms, " + program.heapFlag()));
        for (int round = 0; round < (shared.smoke ? 1 : rounds); round++) {
            for (Peer peer : round % 2 == 0 ? PEERS : PEERS.reversed()) {
                Sample sample = Sample.NEVER;
                try (var process = new PeerProcess(command(peer, program))) {
                    Answer answer = process.ask(program.toString(), shared.smoke ? 1 : 100, STUCK_AFTER)
                            .orElseThrow(() -> new BenchException("it is stuck"));
                    sample = Sample.of(answer.wallNanos() / 1e6);
                } catch (BenchException | IOException e) {
                    // This is the status of -XX:+ExitOnOutOfMemoryError.
                    String why = String.valueOf(e.getMessage()).replaceFirst("it exited with 3 .*", "out of memory");
                    failures.merge(peer + ": " + why, 1, Integer::sum);
                }
                series.add(peer, round, sample);
            }
        }
        return series;
    }
}
