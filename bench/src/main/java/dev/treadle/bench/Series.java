package dev.treadle.bench;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/**
 * One figure's samples.
 *
 * @param samples for each peer that has the row, and for each of its processes, in the order of the rounds
 * @param costs one for each process, where the row has operations to count
 */
record Series(Row.Figure figure, Map<Peer, List<List<Sample>>> samples, Map<Peer, List<Cost>> costs) {
    Series(Row.Figure figure) {
        this(figure, new EnumMap<>(Peer.class), new EnumMap<>(Peer.class));
    }

    /** Sums up like figures: a process's sample is the geometric mean of its medians. */
    static Series geometricMean(Row.Figure figure, List<Series> all) {
        var mean = new Series(figure);
        all.getFirst().samples.forEach((peer, processes) -> {
            for (int jvm = 0; jvm < processes.size(); jvm++) {
                double logs = 0;
                for (Series series : all)
                    logs += Math.log(series.medians(peer).get(jvm).figure());
                mean.add(peer, jvm, Sample.of(Math.exp(logs / all.size())));
            }
        });
        return mean;
    }

    void add(Peer peer, int jvm, Sample sample) {
        List<List<Sample>> processes = samples.computeIfAbsent(peer, _ -> new ArrayList<>());
        if (jvm == processes.size()) processes.add(new ArrayList<>());
        processes.get(jvm).add(sample);
    }

    void add(Peer peer, Cost cost) {
        costs.computeIfAbsent(peer, _ -> new ArrayList<>()).add(cost);
    }

    /** Returns nothing if the peer lacks the row. */
    Optional<Estimate> own(Peer peer) {
        return estimate(medians(peer));
    }

    /** Returns nothing if a peer lacks the row, or the yardstick has nothing to divide by. */
    Optional<Estimate> ratio(Peer peer, Peer yardstick) {
        return paired(peer, yardstick, Sample::over);
    }

    Optional<Estimate> difference(Peer peer, Peer yardstick) {
        return paired(peer, yardstick, Sample::minus);
    }

    private List<Sample> medians(Peer peer) {
        return samples.getOrDefault(peer, List.of()).stream()
                .map(Sample::median)
                .toList();
    }

    /** Compares the two round by round, and takes the median in each pair of processes. */
    private Optional<Estimate> paired(Peer peer, Peer yardstick, BinaryOperator<Sample> compare) {
        List<List<Sample>> own = samples.getOrDefault(peer, List.of());
        List<List<Sample>> other = samples.getOrDefault(yardstick, List.of());
        var medians = new ArrayList<Sample>();
        for (int jvm = 0; jvm < Math.min(own.size(), other.size()); jvm++) {
            List<Sample> ours = own.get(jvm);
            List<Sample> theirs = other.get(jvm);
            List<Sample> pairs = IntStream.range(0, Math.min(ours.size(), theirs.size()))
                    .filter(round -> Double.isFinite(theirs.get(round).figure())
                            && theirs.get(round).figure() > 0)
                    .mapToObj(round -> compare.apply(ours.get(round), theirs.get(round)))
                    .toList();
            if (!pairs.isEmpty()) medians.add(Sample.median(pairs));
        }
        return estimate(medians);
    }

    private static Optional<Estimate> estimate(List<Sample> medians) {
        return medians.isEmpty() ? Optional.empty() : Optional.of(Estimate.of(medians));
    }
}
