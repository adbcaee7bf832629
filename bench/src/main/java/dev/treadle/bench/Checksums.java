package dev.treadle.bench;

import dev.treadle.bench.PeerProcess.Answer;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Checks steps whose result is not known in advance: every peer and every round must give the same one. */
final class Checksums {
    private final Map<String, Long> first = new HashMap<>();

    Answer check(PeerProcess peer, String step, int size) throws IOException, InterruptedException {
        Answer answer = peer.ask(step, size);
        long expected = first.computeIfAbsent(step + " " + size, _ -> answer.result());
        if (answer.result() != expected) {
            throw new BenchException(step + " gave " + answer.result() + ", but an earlier turn gave " + expected);
        }
        return answer;
    }
}
