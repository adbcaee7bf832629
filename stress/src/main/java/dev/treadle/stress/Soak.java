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
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Runs rounds of activities side by side. Between two rounds only observers run, so what is left over is a leak. */
final class Soak {
    static final String WATCHDOG = "watchdog";

    private static final Duration STUCK = Duration.ofSeconds(60);
    private static final int REPORTS = 10;
    private static final List<Activity> ACTIVITIES = List.of(Activity.values());
    private static final long HEAP_SLACK = 8 << 20;
    /** The Ms of the largest size may not all be idle yet, and the observers start threads too. */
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
    boolean run(long recorderBytes) throws InterruptedException, ExecutionException {
        String collector = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .map(GarbageCollectorMXBean::getName)
                .findFirst()
                .orElse("no collector");
        IO.println("Seed %d, %d s, %s".formatted(seed, time.toSeconds(), collector));
        Thread.ofPlatform().daemon().name(WATCHDOG).start(this::watch);
        var random = new Random(seed);
        long idle = Go.numGoroutine();
        var observers = new Observers(random);
        var heaps = new ArrayList<Long>();
        var threads = new ArrayList<Integer>();
        long start = System.nanoTime();
        for (int report = 1; report <= REPORTS; report++) {
            // A scheduler that has seen a group runs other code from then on, so each kind has half of the time.
            while (System.nanoTime() - start < time.toNanos() / REPORTS * report) round(random, report > REPORTS / 2);
            observers.check();
            while (Go.numGoroutine() > idle || !Tenants.areAtRest()) Go.sleep(Duration.ofMillis(1));
            System.gc();
            heaps.add(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
            // Each goroutine that was suspended or blocked has left an idle M, which takes seconds to retire.
            threads.add(ManagementFactory.getThreadMXBean().getThreadCount()
                    - Go.stats().idleThreads());
            IO.println("%5d s: %d rounds, %.1f MB of heap, %d threads in use"
                    .formatted(
                            (System.nanoTime() - start) / 1_000_000_000,
                            rounds,
                            heaps.getLast() / 1e6,
                            threads.getLast()));
        }
        summarize(observers.stop());
        boolean flat =
                Collections.min(heaps.subList(REPORTS - 3, REPORTS)) <= heaps.get(2) + HEAP_SLACK + 2 * recorderBytes
                        && threads.getLast() <= threads.get(2) + THREAD_SLACK;
        IO.println(flat ? "Nothing was lost, doubled or stuck." : "The heap or the threads grew.");
        return flat;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only one thread writes it.
    private void round(Random random, boolean inGroups) {
        var all = new WaitGroup();
        var chosen = new ArrayList<Activity>();
        for (int i = 1 + random.nextInt(6); i > 0; i--) chosen.add(ACTIVITIES.get(random.nextInt(ACTIVITIES.size())));
        // Extra rounds of computing, so that preemption often overlaps the other work.
        if (rounds % 3 == 0) chosen.add(Activity.COMPUTATIONS);
        for (Activity activity : chosen) {
            var own = new Random(random.nextLong());
            all.go(() -> Objects.requireNonNull(totals.get(activity))
                    .add(inGroups ? Tenants.run(activity, own) : activity.work.run(own)));
        }
        all.await();
        rounds++;
    }

    private void summarize(Map<Observer, Long> observations) {
        totals.forEach((activity, total) -> printCount(total.sum(), activity));
        observations.forEach((observer, count) -> printCount(count, observer));
        SchedulerStats stats = Go.stats();
        IO.println("%,d goroutines, %,d steals, %,d hand-offs, %,d preemptions, %,d detaches"
                .formatted(
                        stats.goroutinesCreated(),
                        stats.steals(),
                        stats.handOffs(),
                        stats.preemptions(),
                        stats.detaches()));
    }

    private static void printCount(long count, Enum<?> kind) {
        IO.println(
                "%,15d %s".formatted(count, kind.name().toLowerCase(Locale.ROOT).replace('_', ' ')));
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
