package dev.treadle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/**
 * {@code treadle bench tracing}. The cost is smaller than the noise between rounds, so the two servers do not take turns.
 * They share a core and are loaded at once, and whatever slows the machine slows both.
 */
@Command(
        name = "tracing",
        description =
                "Compare the CPU for each request of a server that records a trace with that of one that does not.",
        sortOptions = false)
final class TracingCommand implements Callable<Integer> {
    private static final int ROUNDS = 9;

    @Option(
            names = "--connections",
            paramLabel = "N",
            split = ",",
            defaultValue = "1,256",
            description = "Connections to each server, with a line for each number (${DEFAULT-VALUE}).")
    List<Integer> connections = new ArrayList<>();

    @Option(names = "--jvms", paramLabel = "N", description = "New pairs of servers (${DEFAULT-VALUE}).")
    int jvms = 3;

    @Option(names = "--warm-ups", paramLabel = "N", description = "Seconds of load to discard (${DEFAULT-VALUE}).")
    int warmUps = 30;

    @Mixin
    SharedOptions shared = new SharedOptions();

    private record Pair(Sample plain, Sample traced) {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (jvms < 1 || warmUps < 0 || connections.stream().anyMatch(count -> count < 1)) {
            throw new TypeConversionException("--jvms and --connections must be at least 1, and --warm-ups at least 0");
        }
        Tool.WRK.require();
        Tool.TASKSET.require();
        System.out.println("| row | CPU us/request | traced | traced / plain |\n|---|---|---|---|");
        for (int count : connections) {
            var all = new ArrayList<Pair>();
            var ratios = new ArrayList<Sample>();
            while (ratios.size() < (shared.smoke ? 1 : jvms)) {
                List<Pair> rounds = measure(count);
                all.addAll(rounds);
                ratios.add(Sample.of(Sample.median(
                        rounds, pair -> pair.traced().over(pair.plain()).figure())));
            }
            System.out.printf(
                    "| serve-%d | %s | %s | %s |%n",
                    count,
                    Table.number(Sample.median(all, pair -> pair.plain().figure())),
                    Table.number(Sample.median(all, pair -> pair.traced().figure())),
                    Table.interval(Estimate.of(ratios)));
        }
        return ExitCode.OK;
    }

    private List<Pair> measure(int count) throws IOException, InterruptedException {
        Path recording = Files.createTempFile("treadle-bench", ".jfr");
        Row.Round round = Rows.serveRound("serve", count);
        var rounds = new ArrayList<Pair>();
        try (var plain = server();
                var traced = server("-Dtreadle.trace=" + recording);
                var loads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = shared.smoke ? ROUNDS - 1 : -warmUps; i < ROUNDS; i++) {
                Future<Sample> first = loads.submit(() -> round.measure(plain, shared.smoke));
                Future<Sample> second = loads.submit(() -> round.measure(traced, shared.smoke));
                var pair = new Pair(first.get(), second.get());
                if (i >= 0) rounds.add(pair);
            }
            return rounds;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof BenchException failure ? failure : new BenchException(e.toString());
        } finally {
            Files.deleteIfExists(recording);
        }
    }

    private static PeerProcess server(String... flags) throws IOException, InterruptedException {
        List<String> command = Peer.TREADLE.prepare(Build.own(), List.of(flags));
        return new PeerProcess(
                Stream.concat(Cores.first().stream(), command.stream()).toList());
    }
}
