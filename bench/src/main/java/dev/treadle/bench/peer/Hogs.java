package dev.treadle.bench.peer;

import dev.treadle.bench.peer.JvmPeer.Job;
import java.util.regex.Pattern;

/** The kinds of endless loop that other work has to get past. */
final class Hogs {
    private Hogs() {}

    static Job plain() {
        return () -> {
            while (true) {}
        };
    }

    /** One match backtracks for years, and never leaves the JDK's code. */
    static Job regex() {
        Pattern pattern = Pattern.compile("^(.*a){12}$");
        String input = "a".repeat(60) + "!";
        return () -> {
            while (true) Work.keep(pattern.matcher(input).matches() ? 1 : 0);
        };
    }

    /** Counted loops of 100 ms each. */
    static Job counted() throws InterruptedException {
        // Only the optimizing compiler drops the safepoint poll. Warming up on this thread would make it a hog too.
        Thread.ofPlatform()
                .start(() -> {
                    for (int i = 0; i < 2000; i++) Work.keep(Work.countedLoop(i, 10_000));
                })
                .join();
        int steps = Math.toIntExact(Work.steps(100_000));
        return () -> {
            while (true) Work.keep(Work.countedLoop(1, steps));
        };
    }
}
