package dev.treadle.junit;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** Makes every choice of one schedule, from its seed and nothing else, so that a seed replays without those before it. */
final class Chooser {
    /** Most bugs need three events or fewer in a certain order, which two changes of priority can give. */
    private static final int MOST_CHANGES = 3;

    /** PCT wants a run's length, which is not known beforehand. Each seed guesses a power of two in this range. */
    private static final int SHORTEST_GUESS = 8;

    private static final int GUESSES = 8;

    /** Priorities would starve whoever a polling loop waits for, so after the longest guess choices are random. */
    private static final int LAST_PRIORITY_STEP = SHORTEST_GUESS << GUESSES;

    private final SplittableRandom random;
    private final boolean usesPriorities;
    private final int[] changes;

    private long lowest;

    Chooser(Strategy strategy, long seed) {
        random = new SplittableRandom(seed);
        usesPriorities = strategy.forSeed(seed) == Strategy.PCT;
        int length = SHORTEST_GUESS << random.nextInt(GUESSES);
        changes = random.ints(random.nextInt(MOST_CHANGES + 1), 1, length + 1)
                .sorted()
                .toArray();
    }

    /** Returns a goroutine's own generator. */
    SplittableRandom split() {
        return random.split();
    }

    long firstPriority() {
        return random.nextLong(1, Long.MAX_VALUE);
    }

    /** Puts a goroutine behind all others, as one that yields asks to be. */
    void demote(Member member) {
        member.priority = --lowest;
    }

    /** Returns the index of the goroutine that takes this step. */
    int choose(List<Member> runnable, long step) {
        if (!usesPriorities || step > LAST_PRIORITY_STEP) return random.nextInt(runnable.size());
        if (Arrays.binarySearch(changes, (int) step) >= 0) demote(runnable.get(highest(runnable)));
        return highest(runnable);
    }

    private static int highest(List<Member> runnable) {
        int best = 0;
        for (int i = 1; i < runnable.size(); i++) {
            if (runnable.get(i).priority > runnable.get(best).priority) best = i;
        }
        return best;
    }
}
