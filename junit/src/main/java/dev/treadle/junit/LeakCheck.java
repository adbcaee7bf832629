package dev.treadle.junit;

import dev.treadle.AnyTask;
import dev.treadle.Task;
import dev.treadle.internal.spawn.GoroutineBody;
import java.time.Duration;
import java.util.Objects;

/**
 * Runs a test on a real scheduler of its own, in real time, and fails it if a goroutine outlives it or ends with an
 * uncaught exception. It needs no agent.
 */
public final class LeakCheck {
    private LeakCheck() {}

    /**
     * Runs a test as a goroutine, and throws what it threw. Its other goroutines then have a second to end.
     *
     * @throws ScheduleFailure on a leak or an uncaught exception
     */
    public static <X extends Exception> void run(Task<X> test) throws X {
        run(Duration.ofMillis(Explorer.PATIENCE_MILLIS), test);
    }

    /** Runs a test as {@link #run(Task)} does, and gives its other goroutines this long to end. */
    public static <X extends Exception> void run(Duration patience, Task<X> test) throws X {
        Objects.requireNonNull(test, "the test is null");
        var stage = new RealStage(patience);
        try {
            Throwable thrown = stage.play(test::run);
            if (thrown != null) GoroutineBody.<X>rethrow(thrown);
        } finally {
            stage.finish();
        }
    }

    /** Is {@link #run(Task)} for Kotlin. */
    public static void run(AnyTask test) throws Exception {
        run(Duration.ofMillis(Explorer.PATIENCE_MILLIS), test);
    }

    /** Is {@link #run(Duration, Task)} for Kotlin. */
    public static void run(Duration patience, AnyTask test) throws Exception {
        run(patience, (Task<Exception>) Objects.requireNonNull(test, "the test is null")::run);
    }
}
