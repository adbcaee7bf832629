package dev.treadle.bench.peer;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the counted copy of Treadle calls. Ms and sysmon come here, so counting takes no lock and loads no class. */
public final class Counters {
    public static final int ROUNDS = 0;
    public static final int ROUND_CPU_NANOS = 1;
    public static final int FIRST_FREE = 2;

    private static final AtomicLongArray COUNTS = new AtomicLongArray(1024);

    private static volatile @Nullable ThreadMXBean threads;

    // Written by sysmon. Any other thread only needs to see that it is not that one.
    private static @Nullable Thread inRound;
    private static long roundBegan;

    private Counters() {}

    public static void count(int counter) {
        COUNTS.incrementAndGet(counter);
    }

    @SuppressWarnings("ReferenceEquality")
    public static void countInRound(int counter) {
        if (Thread.currentThread() == inRound) count(counter);
    }

    public static void beginRound() {
        ThreadMXBean clock = threads;
        if (clock == null) return;
        inRound = Thread.currentThread();
        roundBegan = clock.getCurrentThreadCpuTime();
    }

    public static void endRound() {
        ThreadMXBean clock = threads;
        if (clock == null || inRound == null) return;
        COUNTS.addAndGet(ROUND_CPU_NANOS, clock.getCurrentThreadCpuTime() - roundBegan);
        count(ROUNDS);
        inRound = null;
    }

    /** Returns the first counters. Sysmon's rounds count from the first call on. */
    static List<Long> read(int count) {
        threads = ManagementFactory.getThreadMXBean();
        return IntStream.range(0, count).mapToObj(COUNTS::get).toList();
    }
}
