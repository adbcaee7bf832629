package dev.treadle.bench.peer;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Long and short requests on plain virtual threads, started by a platform thread. Each step returns a checksum of its work
 * and two figures, with times in nanoseconds. {@code traffic.go} does the same work.
 */
final class Traffic {
    private static final int SHORT_MICROS = 50;
    private static final int LEAST_LONG_MICROS = 40_000;
    private static final int MOST_LONG_MICROS = 150_000;

    private static volatile int cores;

    private final List<Thread> threads = new ArrayList<>();
    private final AtomicLong checksum = new AtomicLong();
    private long random = 1;

    static long setCores(int count) {
        cores = count;
        return count;
    }

    /** Gives the mean time from arrival to answer, and the most requests that were in progress at once. */
    List<Long> burst(int millisEach) throws InterruptedException {
        int requests = 40;
        var inProgress = new AtomicInteger();
        var most = new AtomicLong();
        var total = new AtomicLong();
        long arrival = System.nanoTime();
        for (int i = 0; i < requests; i++) {
            start(() -> {
                most.accumulateAndGet(inProgress.incrementAndGet(), Math::max);
                checksum.addAndGet(Work.compute(1000L * millisEach));
                inProgress.decrementAndGet();
                total.addAndGet(System.nanoTime() - arrival);
            });
        }
        awaitAll();
        return List.of(checksum.get(), total.get() / requests, most.get());
    }

    /** Gives the short requests' 99th percentile and the long ones' mean, each from when the request was due. */
    List<Long> mixed(int arrivals) throws InterruptedException {
        // A request arrives each millisecond on average, and the long ones fill 70% of the cores.
        int longLeft =
                Math.clamp(700L * cores * arrivals / ((LEAST_LONG_MICROS + MOST_LONG_MICROS) / 2), 1, arrivals / 2);
        long[] times = new long[arrivals];
        boolean[] isLong = new boolean[arrivals];
        long next = System.nanoTime();
        for (int i = 0; i < arrivals; i++) {
            next += (long) (-Math.log(1 - nextRandom(1 << 30) / (double) (1 << 30)) * 1e6);
            isLong[i] = nextRandom(arrivals - i) < longLeft;
            if (isLong[i]) longLeft--;
            long micros =
                    isLong[i] ? LEAST_LONG_MICROS + nextRandom(MOST_LONG_MICROS - LEAST_LONG_MICROS) : SHORT_MICROS;
            int request = i;
            long due = next;
            while (System.nanoTime() - due < 0) LockSupport.parkNanos(due - System.nanoTime());
            start(() -> {
                checksum.addAndGet(Work.compute(micros));
                times[request] = System.nanoTime() - due;
            });
        }
        awaitAll();
        long[] shorts = IntStream.range(0, arrivals)
                .filter(i -> !isLong[i])
                .mapToLong(i -> times[i])
                .sorted()
                .toArray();
        double longMean = IntStream.range(0, arrivals)
                .filter(i -> isLong[i])
                .mapToLong(i -> times[i])
                .average()
                .orElseThrow();
        return List.of(checksum.get(), shorts[shorts.length * 99 / 100], (long) longMean);
    }

    /** Gives the long and the short jobs that were done in time. A long job takes a thirtieth of that time. */
    List<Long> saturated(int millis) throws InterruptedException {
        long end = System.nanoTime() + millis * 1_000_000L;
        var longDone = new AtomicLong();
        var shortDone = new AtomicLong();
        for (int i = 0; i < 8; i++) start(() -> repeat(1000L * millis / 30, end, longDone));
        for (int i = 0; i < 64; i++) start(() -> repeat(100, end, shortDone));
        awaitAll();
        return List.of(checksum.get(), longDone.get(), shortDone.get());
    }

    private void repeat(long micros, long end, AtomicLong done) {
        long result = Work.compute(micros);
        while (System.nanoTime() - end < 0) {
            done.incrementAndGet();
            try {
                Thread.sleep(Duration.ofNanos(200_000));
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            if (Work.compute(micros) != result) throw new IllegalStateException("a job gave another result");
        }
        checksum.addAndGet(result);
    }

    private void start(Runnable request) {
        threads.add(Thread.startVirtualThread(request));
    }

    private void awaitAll() throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    /** Both languages have this generator, and so the same arrivals. */
    private long nextRandom(int bound) {
        random = Work.countedLoop(random, 2);
        return (random >>> 1) % bound;
    }
}
