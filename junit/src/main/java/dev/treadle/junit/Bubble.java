package dev.treadle.junit;

import dev.treadle.AnyTask;
import dev.treadle.Task;
import dev.treadle.internal.spawn.GoroutineBody;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Objects;

/**
 * Go's {@code testing/synctest}. A bubble is a scheduler for one test, which runs one goroutine at a time. Its clock starts
 * at 2000-01-01T00:00Z, stands still while any goroutine can run, and then jumps to the next timer.
 *
 * {@snippet :
 * Bubble.run(() -> {
 *     Thread.sleep(Duration.ofHours(1));
 *     assertEquals(Duration.ofHours(1), Bubble.elapsed());
 * });
 * }
 *
 * <p>The JVM needs {@code -javaagent:treadle.jar}. All methods but {@link #run} throw {@link IllegalStateException}
 * outside a bubble.
 */
public final class Bubble {
    /** The schedule of a test that asks for no search. */
    static final long SEED = 1;

    private Bubble() {}

    /**
     * Runs a test as the first goroutine of a new bubble, always under the same schedule, and throws what it threw. For
     * other limits than the default ones, use an {@link Explorer} with one seed.
     *
     * @throws ScheduleFailure on a deadlock, a leak or an uncaught exception, or at a limit
     */
    public static <X extends Exception> void run(Task<X> test) throws X {
        Objects.requireNonNull(test, "the test is null");
        var stage = new BubbleStage(new Explorer(), SEED, null);
        Throwable thrown = stage.playAlone(test::run);
        if (thrown != null) GoroutineBody.<X>rethrow(stage.annotate(thrown));
    }

    /** Is {@link #run(Task)} for Kotlin. */
    public static void run(AnyTask test) throws Exception {
        run((Task<Exception>) Objects.requireNonNull(test, "the test is null")::run);
    }

    /** Waits until every other goroutine of the bubble is blocked or has ended. The clock does not move. */
    public static void awaitBlocked() {
        current().schedule.awaitBlocked();
    }

    /**
     * Runs a task in the calling goroutine, and leaves the platform threads that it starts and the pools that it creates
     * outside the bubble. It is for a real server or client, whose threads wait for sockets.
     */
    public static <X extends Exception> void withRealThreads(Task<X> task) throws X {
        Objects.requireNonNull(task, "the task is null");
        Member caller = Objects.requireNonNull(current().running());
        boolean before = caller.wantsRealThreads;
        caller.wantsRealThreads = true;
        try {
            task.run();
        } finally {
            caller.wantsRealThreads = before;
        }
    }

    /** Returns the bubble's clock, which any thread can then read. */
    public static InstantSource clock() {
        return current()::instant;
    }

    /** Returns the virtual time since the bubble began. */
    public static Duration elapsed() {
        return Duration.ofNanos(current().elapsed());
    }

    private static BubbleCarrier current() {
        BubbleCarrier carrier = BubbleCarrier.ofCaller();
        if (carrier != null) return carrier;
        throw new IllegalStateException("This thread is not in a bubble. Use @VirtualTime, @Explore or Bubble.run, and"
                + " call this from the test or one of its goroutines.");
    }
}
