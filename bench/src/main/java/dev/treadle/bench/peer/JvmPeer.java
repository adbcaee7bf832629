package dev.treadle.bench.peer;

import static java.util.stream.Collectors.joining;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;

/** What the peers on the JVM share. Each line of input is "step size", and each answer is "nanoseconds result...". */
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
        List<Long> results = step(words[0], size);
        long elapsed = System.nanoTime() - start;
        System.out.println(elapsed + " " + results.stream().map(String::valueOf).collect(joining(" ")));
    }

    /** Runs any step. A peer overrides this for steps of its own that give several results or throw. */
    List<Long> step(String name, int size) throws Exception {
        if (name.startsWith("loops-"))
            return onPlatformThread(() -> Loop.ofStep(name).onVirtualThreads(size));
        if (name.startsWith("jdk-sync-"))
            return onPlatformThread(() -> List.of(JdkSync.ofStep(name).run(size)));
        return switch (name) {
            case "burst" -> onPlatformThread(() -> new Traffic().burst(size));
            case "mixed" -> onPlatformThread(() -> new Traffic().mixed(size));
            case "saturated" -> onPlatformThread(() -> new Traffic().saturated(size));
            default -> List.of(simpleStep(name, size));
        };
    }

    private long simpleStep(String name, int size) throws IOException, InterruptedException {
        return switch (name) {
            case "heap" -> heap();
            case "allocated" -> ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getTotalThreadAllocatedBytes();
            case "calibrate" -> Work.calibrate(size);
            case "pace" -> Work.setPace(size);
            case "cores" -> Traffic.setCores(size);
            case "busy" -> busy(size, Hogs.plain());
            case "busy-regex" -> busy(size, Hogs.regex());
            case "busy-counted" -> busy(size, Hogs.counted());
            case "lateness" -> lateness(size);
            case "serve" -> HelloServer.start(this, out -> out.write(HelloServer.RESPONSE));
            default -> ownStep(name, size);
        };
    }

    static List<Long> onPlatformThread(Callable<List<Long>> step) throws InterruptedException, ExecutionException {
        var task = new FutureTask<>(step);
        Thread.ofPlatform().daemon().start(task);
        return task.get();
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

    private long busy(int loops, Job hog) {
        for (int i = 0; i < loops; i++) start(hog);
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
