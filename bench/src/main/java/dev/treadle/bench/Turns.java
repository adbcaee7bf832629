package dev.treadle.bench;

import dev.treadle.bench.Row.Hosting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Measures a row round by round, the peers taking turns, so that a change in the machine's speed meets them all. */
record Turns(Map<Peer, List<String>> commands, int warmUps, int rounds, boolean smoke, boolean verbose) {
    /** Returns the median of each peer that has the row. */
    Map<Peer, Sample> measure(Row row) throws IOException, InterruptedException {
        var entrants = new ArrayList<Entrant>();
        commands.forEach((peer, command) -> {
            if (!row.without().contains(peer)) entrants.add(new Entrant(peer, command, new ArrayList<>()));
        });
        var running = new EnumMap<Peer, PeerProcess>(Peer.class);
        try {
            for (int round = row.hosting() == Hosting.FRESH ? 0 : -warmUps; round < rounds; round++) {
                for (Entrant entrant : entrants) {
                    // Waiting for a starved peer is slow. One that has never answered gets no more turns.
                    if (entrant.samples().equals(List.of(Sample.NEVER))) continue;
                    Sample sample = takeTurn(row, entrant, running);
                    if (round >= 0) entrant.samples().add(sample);
                    if (verbose) {
                        System.err.println(row.name() + " " + entrant.peer() + (round < 0 ? " warm-up: " : ": ")
                                + Table.cell(sample));
                    }
                }
                Collections.rotate(entrants, -1);
            }
        } finally {
            for (PeerProcess process : running.values()) process.close();
        }
        var medians = new EnumMap<Peer, Sample>(Peer.class);
        for (Entrant entrant : entrants) medians.put(entrant.peer(), Sample.median(entrant.samples()));
        return medians;
    }

    private Sample takeTurn(Row row, Entrant entrant, Map<Peer, PeerProcess> running) throws InterruptedException {
        try {
            if (row.hosting() == Hosting.FRESH) {
                try (var process = new PeerProcess(entrant.command())) {
                    return row.round().measure(process, smoke);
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
            return row.round().measure(process, smoke);
        } catch (BenchException | IOException e) {
            throw new BenchException(entrant.peer() + " failed in " + row.name() + ": " + e.getMessage());
        }
    }

    private record Entrant(Peer peer, List<String> command, List<Sample> samples) {}
}
