package dev.treadle.bench;

import java.io.IOException;
import java.util.List;
import java.util.Set;

/**
 * One workload and the way to measure it.
 *
 * @param figures what a round gives, each of which is a line of the table
 * @param parts the pieces of a round, between which the peers take turns. Each gives as many samples, and these, in order, are the figures
 * @param yardstick the peer that the ratios are to
 * @param without the peers that do not run the workload
 */
record Row(
        String name,
        List<Figure> figures,
        Hosting hosting,
        List<Part> parts,
        Peer yardstick,
        Set<Peer> without,
        List<Tool> tools,
        Plan plan) {
    /** How a peer's process serves the row. */
    enum Hosting {
        /** One process for the warm-ups and the rounds that follow them. */
        WARMED,
        /** The same, held to one core. */
        PINNED,
        /** A process for each round, since the round leaves it changed. Any warming up is the round's own. */
        FRESH,
        /** A process for each round, which runs the least of programs where the peer's would be. */
        LAUNCHED;

        boolean keepsProcess() {
            return this == WARMED || this == PINNED;
        }

        Plan usualPlan() {
            return keepsProcess() ? new Plan(1, 3, 5) : Plan.fresh(3);
        }
    }

    record Figure(String name, String unit) {}

    /** A round that gives one figure. */
    interface Round {
        /** Takes one sample; with {@code smoke}, on far less work. */
        Sample measure(PeerProcess peer, boolean smoke) throws IOException, InterruptedException;
    }

    /** A round, or a piece of one, that gives any number of figures. */
    interface Part {
        List<Sample> measure(PeerProcess peer, boolean smoke) throws IOException, InterruptedException;
    }

    Row(String name, String unit, Hosting hosting, Round round, Tool... tools) {
        this(
                name,
                List.of(new Figure(name, unit)),
                hosting,
                List.of((peer, smoke) -> List.of(round.measure(peer, smoke))),
                Peer.GO,
                Set.of(),
                List.of(tools),
                hosting.usualPlan());
    }

    Row(String name, List<Figure> figures, Hosting hosting, List<Part> parts) {
        this(name, figures, hosting, parts, Peer.GO, Set.of(), List.of(), hosting.usualPlan());
    }

    Row lackedBy(Peer... peers) {
        return new Row(name, figures, hosting, parts, yardstick, Set.of(peers), tools, plan);
    }

    Row against(Peer peer) {
        return new Row(name, figures, hosting, parts, peer, without, tools, plan);
    }

    Row by(Plan other) {
        return new Row(name, figures, hosting, parts, yardstick, without, tools, other);
    }
}
