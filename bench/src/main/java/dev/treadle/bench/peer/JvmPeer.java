package dev.treadle.bench.peer;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicLong;

/** What the peers on the JVM share. Each line of input is "step size", and each answer is "nanoseconds result". */
abstract class JvmPeer {
    private static final Duration MILLISECOND = Duration.ofMillis(1);

    /** Counts the tasks that {@code park} started and that have woken since. */
    final AtomicLong woken = new AtomicLong();

    /** Work that runs beside its starter. */
    interface Job {
        void run() throws Exception;
    }

    abstract void start(Job job);

    abstract void sleep(Duration duration) throws InterruptedException;

    /** Runs one of the steps that each peer writes in its own way. */
    abstract long ownStep(String name, int size) throws InterruptedException;

    final void answer(String line) throws Exception {
        String[] words = line.split(" ", 2);
        int size = Integer.parseInt(words[1]);
        long start = System.nanoTime();
        long result = switch (words[0]) {
            case "heap" -> heap();
            case "busy" -> busy(size);
            case "lateness" -> lateness(size);
            case "serve" -> HelloServer.start(this);
            default -> ownStep(words[0], size);
        };
        long elapsed = System.nanoTime() - start;
        System.out.println(elapsed + " " + result);
    }

    /** Sleeps once for each of 1 to 10 ms, and tells whether all of that time has passed. */
    final boolean sleepTenTimes(int id) throws InterruptedException {
        long start = System.nanoTime();
        for (int i = 0; i < 10; i++) sleep(Duration.ofMillis(1 + (id + 3 * i) % 10));
        return System.nanoTime() - start >= 55_000_000;
    }

    private static long heap() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private long busy(int loops) {
        for (int i = 0; i < loops; i++) {
            start(() -> {
                while (true) {}
            });
        }
        return loops;
    }

    private long lateness(int millis) throws InterruptedException {
        var late = new ArrayList<Long>();
        for (long begin = System.nanoTime(); System.nanoTime() - begin < millis * 1_000_000L; ) {
            long start = System.nanoTime();
            sleep(MILLISECOND);
            late.add(System.nanoTime() - start - MILLISECOND.toNanos());
        }
        Collections.sort(late);
        if (late.getFirst() < 0) throw new IllegalStateException("a sleep ended early");
        return late.get(late.size() * 99 / 100);
    }
}
