package dev.treadle.bench;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One figure's samples: for each peer that has the row, in the order of the rounds. */
record Series(Row.Figure figure, Map<Peer, List<Sample>> rounds) {
    @Nullable
    Sample median(Peer peer) {
        List<Sample> own = rounds.get(peer);
        return own == null ? null : Sample.median(own);
    }

    /** Returns each round's ratio, or none if a peer lacks the row or the yardstick has nothing to divide by. */
    List<Sample> ratios(Peer peer, Peer yardstick) {
        List<Sample> own = rounds.getOrDefault(peer, List.of());
        List<Sample> other = rounds.getOrDefault(yardstick, List.of());
        return IntStream.range(0, Math.min(own.size(), other.size()))
                .filter(round -> Double.isFinite(other.get(round).figure())
                        && other.get(round).figure() > 0)
                .mapToObj(round -> own.get(round).over(other.get(round)))
                .toList();
    }
}
