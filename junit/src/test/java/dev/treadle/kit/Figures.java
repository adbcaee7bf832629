package dev.treadle.kit;

import dev.treadle.Channel;
import dev.treadle.Scheduler;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Prints the figures in docs/testing.md. */
final class Figures {
    private static final int RUNS = 1_000;

    /** A plain run takes microseconds or one timer, so one that is not over by then is stuck. */
    private static final Duration STUCK = Duration.ofMillis(15);

    private Figures() {}

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            for (KnownBug bug : KnownBug.all()) compare(bug);
            return;
        }
        time("patching the JVM", () -> Bubble.run(() -> {}));
        for (int i = 0; i < 2; i++) time("an hour of back-off", () -> Bubble.run(VirtualTimeIT::retryForAnHour));
        for (int i = 0; i < 6; i++) time("1,000 schedules", () -> new Explorer().run(Figures::fiveGoroutines));
        for (int i = 0; i < 3; i++) {
            time(
                    "1,000 schedules of threads",
                    () -> new Explorer().run(() -> JavaBug.CHECK_THEN_ACT_ON_A_MAP.run(true)));
            time("1,000 schedules of pools", () -> new Explorer().run(() -> JavaBug.STARVED_FIXED_POOL.run(true)));
        }
    }

    private static void time(String what, Task<?> task) throws Exception {
        long start = System.nanoTime();
        task.run();
        System.out.printf("%s: %.1f ms%n", what, (System.nanoTime() - start) / 1e6);
    }

    private static void fiveGoroutines() {
        var group = new WaitGroup();
        var lock = new Mutex();
        Channel<Integer> results = Channel.unbuffered();
        for (int i = 0; i < 4; i++) {
            group.go(() -> {
                Bug.holding(lock, () -> {});
                results.send(1);
                results.send(2);
            });
        }
        for (int i = 0; i < 8; i++) results.receive();
        group.await();
    }

    private static void compare(KnownBug bug) {
        int first = 0;
        int found = 0;
        for (int seed = RUNS; seed > 0; seed--) {
            try {
                var _ = new Explorer().replay(seed, () -> bug.run(false));
            } catch (ScheduleFailure failure) {
                first = seed;
                found++;
            }
        }
        // A plain run of one of Java's bugs could leave real threads stuck for good.
        String plain = bug instanceof Bug ? " " + failuresOfPlainRuns(bug) + " |" : "";
        System.out.printf("| %s | %d | %d |%s%n", bug, first, found, plain);
    }

    private static int failuresOfPlainRuns(KnownBug bug) {
        int repeated = 0;
        var failed = new AtomicBoolean();
        Scheduler scheduler = realScheduler(failed);
        for (int run = 0; run < RUNS; run++) {
            scheduler.go(() -> bug.run(false));
            if (!comesToRest(scheduler)) {
                failed.set(true);
                scheduler.shutdown();
                scheduler = realScheduler(failed);
            }
            if (failed.getAndSet(false)) repeated++;
        }
        scheduler.shutdown();
        return repeated;
    }

    private static Scheduler realScheduler(AtomicBoolean failed) {
        return Scheduler.builder()
                .uncaughtExceptionHandler((_, _) -> failed.set(true))
                .build();
    }

    private static boolean comesToRest(Scheduler scheduler) {
        long deadline = System.nanoTime() + STUCK.toNanos();
        while (scheduler.stats().goroutines() > 0) {
            if (System.nanoTime() - deadline > 0
                    && scheduler.stats().idleProcs() == scheduler.stats().maxProcs()) return false;
            LockSupport.parkNanos(100_000);
        }
        return true;
    }
}
