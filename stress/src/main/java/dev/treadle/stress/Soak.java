package dev.treadle.stress;

import dev.treadle.Go;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.sync.WaitGroup;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Runs rounds of activities side by side. Between two rounds nothing runs, so what is left over is a leak. */
final class Soak {
    private static final Duration STUCK = Duration.ofSeconds(60);
    private static final int REPORTS = 10;
    private static final List<Activity> ACTIVITIES = List.of(Activity.values());
    private static final long HEAP_SLACK = 8 << 20;
    /** Spare Ms of the largest size, and those of a round's blocking calls, take seconds to retire. */
    private static final int THREAD_SLACK = 128;

    private final long seed;
    private final Duration time;
    private final Map<Activity, LongAdder> totals = new EnumMap<>(Activity.class);
    private volatile long rounds;

    Soak(long seed, Duration time) {
        this.seed = seed;
        this.time = time;
        for (Activity activity : Activity.values()) totals.put(activity, new LongAdder());
    }

    static String dump() {
        var text = new StringBuilder();
        try {
            Diagnostics.dump(text, Diagnostics.DumpOption.GROUP);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    /** Tells whether the heap and the threads stayed flat. A wrong result is thrown. */
    boolean run(long recorderBytes) {
        String collector = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .map(GarbageCollectorMXBean::getName)
                .findFirst()
                .orElse("no collector");
        IO.println("Seed %d, %d s, %s".formatted(seed, time.toSeconds(), collector));
        Thread.ofPlatform().daemon().name("watchdog").start(this::watch);
        var random = new Random(seed);
        long idle = Go.numGoroutine();
        var heaps = new ArrayList<Long>();
        var threads = new ArrayList<Integer>();
        long start = System.nanoTime();
        for (int report = 1; report <= REPORTS; report++) {
            while (System.nanoTime() - start < time.toNanos() / REPORTS * report) round(random);
            while (Go.numGoroutine() > idle) Go.sleep(Duration.ofMillis(1));
            System.gc();
            heaps.add(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
            threads.add(ManagementFactory.getThreadMXBean().getThreadCount());
            IO.println("%5d s: %d rounds, %.1f MB of heap, %d threads"
                    .formatted(
                            (System.nanoTime() - start) / 1_000_000_000,
                            rounds,
                            heaps.getLast() / 1e6,
                            threads.getLast()));
        }
        summarize();
        boolean flat =
                Collections.min(heaps.subList(REPORTS - 3, REPORTS)) <= heaps.get(2) + HEAP_SLACK + 2 * recorderBytes
                        && threads.getLast() <= threads.get(2) + THREAD_SLACK;
        IO.println(flat ? "Nothing was lost, doubled or stuck." : "The heap or the threads grew.");
        return flat;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
    private void round(Random random) {
        var all = new WaitGroup();
        for (int i = 1 + random.nextInt(6); i > 0; i--) {
            Activity activity = ACTIVITIES.get(random.nextInt(ACTIVITIES.size()));
            var own = new Random(random.nextLong());
            all.go(() -> Objects.requireNonNull(totals.get(activity)).add(activity.work.run(own)));
        }
        all.await();
        rounds++;
    }

    private void summarize() {
        totals.forEach((activity, total) ->
                IO.println("%,15d %s".formatted(total.sum(), activity.name().toLowerCase(Locale.ROOT))));
        SchedulerStats stats = Go.stats();
        IO.println("%,d goroutines, %,d steals, %,d hand-offs, %,d preemptions, %,d detaches"
                .formatted(
                        stats.goroutinesCreated(),
                        stats.steals(),
                        stats.handOffs(),
                        stats.preemptions(),
                        stats.detaches()));
    }

    /** On a platform thread, so that it needs nothing of the scheduler. */
    private void watch() {
        for (long seen = -1; seen != rounds; ) {
            seen = rounds;
            for (long end = System.nanoTime() + STUCK.toNanos(); System.nanoTime() < end; ) {
                LockSupport.parkNanos(end - System.nanoTime());
            }
        }
        System.err.println(
                "Stuck in round " + rounds + " of seed " + seed + "\n" + Diagnostics.schedTrace(true) + "\n" + dump());
        System.exit(1);
    }
}
