package dev.treadle.bench;

import java.io.IOException;
import java.util.List;
import java.util.Set;

/**
 * A line of the table: one workload and the way to measure it.
 *
 * @param without the peers that do not run the workload
 */
record Row(String name, String unit, Hosting hosting, Round round, Set<Peer> without, List<Tool> tools) {
    /** How a peer's process serves the row. */
    enum Hosting {
        /** One process for the warm-ups and all rounds. */
        WARMED,
        /** The same, held to one core. */
        PINNED,
        /** A process for each round, since the round leaves it changed. The round warms it up. */
        FRESH
    }

    interface Round {
        /** Takes one sample; with {@code smoke}, on far less work. */
        Sample measure(PeerProcess peer, boolean smoke) throws IOException, InterruptedException;
    }

    Row(String name, String unit, Hosting hosting, Round round, Tool... tools) {
        this(name, unit, hosting, round, Set.of(), List.of(tools));
    }

    Row lackedBy(Peer... peers) {
        return new Row(name, unit, hosting, round, Set.of(peers), tools);
    }
}
