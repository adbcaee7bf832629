package dev.treadle.bench;

import static java.util.stream.Collectors.joining;

import dev.treadle.bench.Row.Hosting;
import dev.treadle.bench.Row.Part;
import dev.treadle.bench.peer.OneThread;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Measures one row round by round, the peers taking turns, so that a change in the machine's speed affects them all. */
final class Turns {
    /** @param instructions whether perf can count them */
    record Options(boolean smoke, boolean verbose, boolean instructions) {}

    private final Row row;
    private final Plan plan;
    private final Map<Peer, List<String>> commands;
    private final Options options;
    private final List<Series> figures;
    private final List<Peer> order;
    private final Map<Peer, PeerProcess> running = new EnumMap<>(Peer.class);

    /** Waiting for a starved peer is slow, so one that was starved in its first turn gets no more. */
    private final Set<Peer> starved = EnumSet.noneOf(Peer.class);

    Turns(Row row, Plan plan, Map<Peer, List<String>> commands, Options options) {
        this.row = row;
        this.plan = plan;
        this.commands = commands;
        this.options = options;
        this.figures = row.figures().stream().map(Series::new).toList();
        this.order = new ArrayList<>(commands.keySet());
        order.removeAll(row.without());
    }

    /** Returns a series for each of the row's figures. */
    List<Series> measure() throws IOException, InterruptedException {
        for (int jvm = 0; jvm < plan.jvms(); jvm++) {
            try {
                for (int round = -plan.warmUps(); round < plan.rounds(); round++) playRound(jvm, round);
            } finally {
                for (PeerProcess process : running.values()) process.close();
                running.clear();
            }
        }
        return figures;
    }

    /** The warm-ups have negative numbers. */
    private void playRound(int jvm, int round) throws InterruptedException {
        int firstFigure = 0;
        for (Part part : row.parts()) {
            for (Peer peer : order) {
                // Go has no compiler to warm up.
                if (starved.contains(peer) || (peer == Peer.GO && round < -1)) continue;
                List<Sample> samples = takeTurn(part, peer, round, figures.get(firstFigure));
                if (jvm == 0 && round == 0 && samples.equals(List.of(Sample.NEVER))) starved.add(peer);
                if (round >= 0) {
                    for (int i = 0; i < samples.size(); i++)
                        figures.get(firstFigure + i).add(peer, jvm, samples.get(i));
                }
                if (options.verbose()) {
                    String turn =
                            figures.get(firstFigure).figure().name() + " " + peer + (round < 0 ? " warm-up: " : ": ");
                    System.err.println(samples.stream().map(Table::cell).collect(joining("; ", turn, "")));
                }
            }
            firstFigure += figures.size() / row.parts().size();
        }
        Collections.rotate(order, -1);
    }

    private List<Sample> takeTurn(Part part, Peer peer, int round, Series series) throws InterruptedException {
        try {
            if (!row.hosting().keepsProcess()) {
                try (var process = new PeerProcess(command(peer))) {
                    return part.measure(process, options.smoke());
                }
            }
            PeerProcess process = running.get(peer);
            if (process == null) {
                process = new PeerProcess(command(peer));
                running.put(peer, process);
                process.ask("allocated", 0); // Keeps start-up out of the first round's CPU time.
            }
            // Counting could disturb the timing, so it is done in the last warm-up if there is one.
            boolean counts = round == Math.max(-plan.warmUps(), -1);
            return counts ? countCost(part, peer, process, series) : part.measure(process, options.smoke());
        } catch (BenchException | IOException e) {
            throw new BenchException(peer + " failed in " + row.name() + ": " + e.getMessage());
        }
    }

    private List<Sample> countCost(Part part, Peer peer, PeerProcess process, Series series)
            throws IOException, InterruptedException {
        long allocated = process.ask("allocated", 0).result();
        try (Perf perf = options.instructions() ? new Perf(Perf.INSTRUCTIONS, process.pid()) : null) {
            List<Sample> samples = part.measure(process, options.smoke());
            double instructions = perf == null ? Double.NaN : perf.stop();
            double operations = samples.getFirst().operations();
            if (!Double.isNaN(operations)) {
                long bytes = process.ask("allocated", 0).result() - allocated;
                series.add(peer, new Cost(bytes / operations, instructions / operations));
            }
            return samples;
        }
    }

    private List<String> command(Peer peer) throws IOException {
        var command = new ArrayList<>(row.hosting() == Hosting.PINNED ? Cores.first() : List.<String>of());
        command.addAll(commands.getOrDefault(peer, List.of()));
        if (row.hosting() == Hosting.LAUNCHED) {
            command.set(command.size() - 1, OneThread.class.getName());
            // The flag would cost the stock JDK its archived module graph, and so hide part of the agent's cost.
            command.removeIf(word -> word.endsWith(Peer.NATIVE_ACCESS));
        }
        return command;
    }
}
