package dev.treadle.groups;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Scheduler;
import dev.treadle.SchedulingGroup;
import dev.treadle.Task;
import dev.treadle.testing.Await;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Goroutines of one group that compute until it is closed, and count their steps. */
final class Load implements AutoCloseable {
    /** Too short to make a job of a turn, even in a light group. */
    static final int STEP_MICROS = 100;

    /** A longer step of the clock is time in which the thread did not run. */
    private static final long LONGEST_TICK_NANOS = 10_000;

    private static final AtomicInteger GROUPS = new AtomicInteger();
    private static final Channel<String> NOBODY = Channel.unbuffered();

    private final AtomicLong steps = new AtomicLong();
    private volatile boolean closed;

    /** What a goroutine does between two steps. */
    enum Kind {
        /** It yields, so each of its turns is short. */
        SHORT,
        /** It yields only if it is asked to. */
        LONG;

        void step() {
            compute(STEP_MICROS);
            if (this == SHORT) Go.gosched();
            else NOBODY.trySend("check");
        }
    }

    Load(Scheduler scheduler, SchedulingGroup group, Kind kind, int goroutines) {
        for (int i = 0; i < goroutines; i++) {
            start(scheduler, group, () -> {
                for (; !closed; steps.incrementAndGet()) kind.step();
            });
        }
    }

    /** Groups last as long as the JVM, so each test makes its own. */
    static SchedulingGroup newGroup(int weight) {
        SchedulingGroup group = SchedulingGroup.named("test " + GROUPS.incrementAndGet());
        group.setWeight(weight);
        return group;
    }

    static Goroutine start(Scheduler scheduler, SchedulingGroup group, Task<?> task) {
        try (var _ = group.enter()) {
            return scheduler.go(task);
        }
    }

    /** Uses about this much CPU time, and reaches none of Treadle's calls. */
    static void compute(long micros) {
        long last = System.nanoTime();
        for (long left = micros * 1000; left > 0; ) {
            long now = System.nanoTime();
            left -= Math.min(now - last, LONGEST_TICK_NANOS);
            last = now;
        }
    }

    long steps() {
        return steps.get();
    }

    void awaitSteps(long more) {
        long wanted = steps() + more;
        Await.until(() -> steps() >= wanted);
    }

    @Override
    public void close() {
        closed = true;
    }
}
