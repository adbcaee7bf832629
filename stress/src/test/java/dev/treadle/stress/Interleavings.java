package dev.treadle.stress;

import org.jetbrains.lincheck.Lincheck;
import org.jspecify.annotations.Nullable;

/**
 * Runs a scenario under Lincheck, each time with its threads switched at other places. That finds a missing recheck or a wrong
 * order on any machine, and reports a hang. It never reorders a thread's accesses, so it cannot find a missing fence.
 */
public final class Interleavings {
    @SuppressWarnings("UnusedVariable") // Lincheck watches the write.
    private static @Nullable Object published;

    private Interleavings() {}

    /**
     * Pass everything that the threads share through here. Lincheck switches at no field of an object that it thinks one
     * thread has to itself, and it cannot see what a lambda has captured.
     */
    public static <T> T shared(T state) {
        published = state;
        return state;
    }

    /** Lincheck tries the schedules with the fewest switches first. */
    public static void explore(int schedules, Runnable scenario) {
        Lincheck.runConcurrentTest(schedules * Effort.FACTOR, scenario);
    }

    /** Runs each on a plain thread, and waits for all. */
    public static void race(Runnable... actors) {
        var threads = new Thread[actors.length];
        for (int i = 0; i < actors.length; i++) threads[i] = new Thread(actors[i]);
        race(threads);
    }

    public static void race(Thread... threads) {
        Throwable[] failure = {null};
        for (Thread thread : threads) thread.setUncaughtExceptionHandler((_, e) -> failure[0] = e);
        for (Thread thread : threads) thread.start();
        try {
            for (Thread thread : threads) thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        if (failure[0] != null) throw new AssertionError(failure[0]);
    }

    /** Lincheck would instrument an assertion library, and trace each of its steps. */
    public static void check(boolean holds, String rule) {
        if (!holds) throw new AssertionError("broken: " + rule);
    }
}
