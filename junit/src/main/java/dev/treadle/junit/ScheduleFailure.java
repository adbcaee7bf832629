package dev.treadle.junit;

import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What the kit found. The message has the goroutines' stacks, and in a bubble the seed and the last steps. */
public final class ScheduleFailure extends AssertionError {
    private static final long serialVersionUID = 1;

    /** Why the test failed. */
    public enum Kind {
        /** The test itself threw the cause, under this seed. */
        TEST_FAILED,
        /** The cause ended another goroutine. */
        UNCAUGHT_EXCEPTION,
        /** Every goroutine is blocked, and nothing is left to wake one. */
        DEADLOCK,
        /** The test has returned, and goroutines remain. */
        LEAK,
        /** It waited in vain for real I/O, or for a thread that the kit does not control. */
        OUTSIDE_WAIT,
        /** It took too many steps. */
        STEP_LIMIT,
        /** It took too much real time, or was interrupted. */
        TIME_LIMIT
    }

    private final Kind kind;
    private final @Nullable Long seed;
    private final String[] steps;

    ScheduleFailure(Kind kind, String message, @Nullable Throwable cause, @Nullable Long seed, List<String> steps) {
        super(message, cause);
        this.kind = kind;
        this.seed = seed;
        this.steps = steps.toArray(String[]::new);
    }

    /** Returns why the test failed. */
    public Kind kind() {
        return kind;
    }

    /** Returns the schedule's seed. A {@link LeakCheck} has none. */
    public OptionalLong seed() {
        return seed == null ? OptionalLong.empty() : OptionalLong.of(seed);
    }

    /** Returns the schedule's last 1,000 steps, in words meant for people. A {@link LeakCheck} has none. */
    public List<String> steps() {
        return List.of(steps);
    }
}
