package dev.treadle.internal.timer;

import dev.treadle.internal.jdk.Prefetch;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One thread's buffer for timers that have left their heap and are about to run. */
public final class TimerBatch {
    /** Tuned on the timers benchmark. */
    private static final int CAPACITY = 16;

    private final @Nullable Timer[] timers = new Timer[CAPACITY];
    private int count;

    @SuppressWarnings("UnusedVariable") // See Prefetch.
    private int fetched;

    boolean isFull() {
        return count == CAPACITY;
    }

    void add(Timer timer) {
        timers[count++] = timer;
    }

    /** Runs them all, even if one throws, and returns how many had not been cancelled. */
    int run(TimerHeap source) {
        return run(source, count > 1);
    }

    private int run(TimerHeap source, boolean prefetches) {
        int end = count;
        int ran = 0;
        int next = 0;
        count = 0;
        try {
            if (prefetches) prefetch(end);
            while (next < end) {
                Runnable action = take(next++).takeAction();
                if (action == null) {
                    source.noteDropped();
                } else {
                    action.run();
                    ran++;
                }
            }
        } finally {
            // If an action threw, run the rest now, since they are no longer in any heap.
            while (next < end) timers[count++] = take(next++);
            if (count > 0) ran += run(source, false);
        }
        return ran;
    }

    private void prefetch(int end) {
        int sum = 0;
        for (int i = 0; i < end; i++) {
            Thread sleeper = Objects.requireNonNull(timers[i]).sleeper();
            if (sleeper != null) sum += Prefetch.thread(sleeper);
        }
        fetched = sum;
    }

    private Timer take(int index) {
        Timer timer = Objects.requireNonNull(timers[index]);
        timers[index] = null;
        return timer;
    }
}
