package dev.treadle.bench;

import dev.treadle.bench.Row.Hosting;
import dev.treadle.bench.Row.Part;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Measures a row round by round, the peers taking turns, so that a change in the machine's speed affects them all. */
record Turns(Map<Peer, List<String>> commands, int warmUps, int rounds, boolean smoke, boolean verbose) {
    /** Returns a series for each of the row's figures. */
    List<Series> measure(Row row) throws IOException, InterruptedException {
        var entrants = new ArrayList<Entrant>();
        commands.forEach((peer, command) -> {
            if (!row.without().contains(peer)) entrants.add(new Entrant(peer, command, new ArrayList<>()));
        });
        var running = new EnumMap<Peer, PeerProcess>(Peer.class);
        try {
            for (int round = row.hosting() == Hosting.FRESH ? 0 : -warmUps; round < rounds; round++) {
                for (Part part : row.parts()) {
                    for (Entrant entrant : entrants) {
                        // Waiting for a starved peer is slow. One that has never answered gets no more turns.
                        if (entrant.samples().equals(List.of(Sample.NEVER))) continue;
                        List<Sample> samples = takeTurn(row, part, entrant, running);
                        if (round >= 0) entrant.samples().addAll(samples);
                        if (verbose) {
                            System.err.println(row.name() + " " + entrant.peer() + (round < 0 ? " warm-up: " : ": ")
                                    + String.join(
                                            "; ",
                                            samples.stream().map(Table::cell).toList()));
                        }
                    }
                }
                Collections.rotate(entrants, -1);
            }
        } finally {
            for (PeerProcess process : running.values()) process.close();
        }
        return IntStream.range(0, row.figures().size())
                .mapToObj(figure -> series(row, figure, entrants))
                .toList();
    }

    private static Series series(Row row, int figure, List<Entrant> entrants) {
        var rounds = new EnumMap<Peer, List<Sample>>(Peer.class);
        for (Entrant entrant : entrants) {
            List<Sample> all = entrant.samples();
            rounds.put(
                    entrant.peer(),
                    IntStream.iterate(
                                    figure,
                                    at -> at < all.size(),
                                    at -> at + row.figures().size())
                            .mapToObj(all::get)
                            .toList());
        }
        return new Series(row.figures().get(figure), rounds);
    }

    private List<Sample> takeTurn(Row row, Part part, Entrant entrant, Map<Peer, PeerProcess> running)
            throws InterruptedException {
        try {
            if (row.hosting() == Hosting.FRESH) {
                try (var process = new PeerProcess(entrant.command())) {
                    return part.measure(process, smoke);
                }
            }
            PeerProcess process = running.get(entrant.peer());
            if (process == null) {
                var command = new ArrayList<>(row.hosting() == Hosting.PINNED ? Cores.first() : List.<String>of());
                command.addAll(entrant.command());
                process = new PeerProcess(command);
                running.put(entrant.peer(), process);
                process.ask("heap", 0); // Keeps start-up out of the first round's CPU time.
            }
            return part.measure(process, smoke);
        } catch (BenchException | IOException e) {
            throw new BenchException(entrant.peer() + " failed in " + row.name() + ": " + e.getMessage());
        }
    }

    /** @param samples each round's figures, one round after another */
    private record Entrant(Peer peer, List<String> command, List<Sample> samples) {}
}
