package dev.treadle.preemption;

import dev.treadle.Go;
import dev.treadle.testing.Await;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** Goroutines that count for ever, and reach none of Treadle's calls. */
final class Loops {
    private final AtomicLongArray counts;

    Loops(int size) {
        counts = new AtomicLongArray(size);
        for (int i = 0; i < size; i++) {
            int own = i;
            Work.start(() -> {
                while (true) counts.incrementAndGet(own);
            });
        }
    }

    long[] counts() {
        return IntStream.range(0, counts.length()).mapToLong(counts::get).toArray();
    }

    long movedSince(long[] before) {
        return IntStream.range(0, before.length)
                .filter(i -> counts.get(i) != before[i])
                .count();
    }

    /** Waits until each has run, from now on. */
    Loops awaitRound() {
        long[] before = counts();
        while (movedSince(before) < before.length) Work.nap();
        return this;
    }

    /** Returns once most of five new loops on one P are suspended. */
    static void suspendSome() {
        new Loops(5).awaitRound();
        Await.until(() -> Go.stats().suspended() >= 3);
    }
}
