package dev.treadle.bench.peer;

import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.SchedulingGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** The workloads of scheduling groups. Each runs on a platform thread, warms up for a time, and then measures for as long. */
final class GroupSteps {
    private static final int UNIT_MICROS = 100;
    private static final int KNOWN_MICROS = 10_000;

    private final List<Goroutine> workers = new ArrayList<>();
    private final int millis;
    private volatile boolean stopped;

    /** How a worker spends its life. */
    private enum Kind {
        LOOPS,
        YIELDS,
        /** It computes for 5 ms between yields. */
        JOBS,
        /** It enters the group for each unit, and pauses outside it. */
        REQUESTS
    }

    private GroupSteps(int millis) {
        this.millis = millis;
    }

    static List<Long> measure(String name, int millis) {
        var steps = new GroupSteps(millis);
        List<Long> results = switch (name) {
            case "groups-long" -> steps.split(4, Kind.LOOPS, 4, Kind.LOOPS);
            case "groups-short" -> steps.split(8, Kind.YIELDS, 8, Kind.YIELDS);
            case "groups-requests" -> steps.split(32, Kind.REQUESTS, 32, Kind.REQUESTS);
            case "groups-mixed" -> steps.split(4, Kind.LOOPS, 8, Kind.YIELDS);
            case "groups-few" -> steps.split(4, Kind.LOOPS, 200, Kind.LOOPS);
            case "groups-cpu" -> steps.chargedCpu();
            case "groups-beside-loops" -> steps.besideBackground(Kind.LOOPS);
            case "groups-beside-jobs" -> steps.besideBackground(Kind.JOBS);
            default -> throw new IllegalArgumentException("no step " + name);
        };
        steps.stopped = true;
        steps.workers.forEach(Goroutine::join);
        return results;
    }

    private List<Long> split(int heavyCount, Kind heavyKind, int lightCount, Kind lightKind) {
        LongAdder heavy = start("heavy", 300, heavyCount, heavyKind);
        LongAdder light = start("light", 100, lightCount, lightKind);
        pause();
        heavy.reset();
        light.reset();
        pause();
        return List.of(1000 * heavy.sum() / Math.max(light.sum(), 1));
    }

    /** Compares entries with what the same work takes on a core of its own. */
    private List<Long> chargedCpu() {
        long[] known = new long[Math.max(millis / 50, 1)];
        for (int i = 0; i < known.length; i++) {
            long start = System.nanoTime();
            Work.keep(Work.compute(KNOWN_MICROS));
            known[i] = System.nanoTime() - start;
        }
        Arrays.sort(known);
        var _ = start("hogs", 100, 64, Kind.LOOPS);
        pause();
        long[] charged = new long[known.length];
        Arrays.setAll(
                charged,
                _ -> Go.run(() -> {
                    try (var entry = SchedulingGroup.named("measured").enter()) {
                        Work.keep(Work.compute(KNOWN_MICROS));
                        return 1000 * entry.cpuTime().toNanos() / known[known.length / 2];
                    }
                }));
        Arrays.sort(charged);
        return List.of(
                charged[charged.length / 2], 100 * Math.max(charged[charged.length - 1] - 1000, 1000 - charged[0]));
    }

    private List<Long> besideBackground(Kind kind) {
        var _ = foregroundLatency();
        long alone = foregroundLatency();
        LongAdder done = start("background", 1, 16, kind);
        var _ = foregroundLatency();
        done.reset();
        long start = System.nanoTime();
        long beside = foregroundLatency();
        return List.of(beside - alone, done.sum() * UNIT_MICROS * 1_000_000_000L / (System.nanoTime() - start));
    }

    /** Returns the 99th percentile of requests that arrive at random, 1,000 a second. */
    private long foregroundLatency() {
        SchedulingGroup group = SchedulingGroup.named("foreground");
        var random = new SplittableRandom(1);
        long[] times = new long[millis];
        var requests = new ArrayList<Goroutine>();
        long next = System.nanoTime();
        for (int i = 0; i < times.length; i++) {
            next += (long) (random.nextExponential() * 1e6);
            while (System.nanoTime() - next < 0) LockSupport.parkNanos(next - System.nanoTime());
            int request = i;
            long arrived = System.nanoTime();
            requests.add(Go.go(() -> {
                try (var _ = group.enter()) {
                    Work.keep(Work.compute(UNIT_MICROS));
                }
                times[request] = System.nanoTime() - arrived;
            }));
        }
        requests.forEach(Goroutine::join);
        Arrays.sort(times);
        return times[times.length * 99 / 100];
    }

    /** Returns the count of the units that they do. */
    private LongAdder start(String name, int weight, int count, Kind kind) {
        SchedulingGroup group = SchedulingGroup.named(name);
        group.setWeight(weight);
        var done = new LongAdder();
        for (int i = 0; i < count; i++) workers.add(Go.go(() -> work(group, kind, done)));
        return done;
    }

    private void work(SchedulingGroup group, Kind kind, LongAdder done) {
        while (!stopped) {
            try (var _ = group.enter()) {
                int units = 0;
                do {
                    Work.keep(Work.compute(UNIT_MICROS));
                    done.increment();
                    if (kind == Kind.YIELDS || (kind == Kind.JOBS && ++units % 50 == 0)) Go.gosched();
                } while (kind != Kind.REQUESTS && !stopped);
            }
            LockSupport.parkNanos(50_000);
        }
    }

    private void pause() {
        Go.sleep(Duration.ofMillis(millis));
    }
}
