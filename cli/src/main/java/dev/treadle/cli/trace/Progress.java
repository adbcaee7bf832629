package dev.treadle.cli.trace;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds forgotten goroutines. A long wait alone proves nothing, since the Ps may just be busy. So a runnable goroutine is
 * forgotten once a P has idled for {@link #PATIENCE} during its wait, or its queue has served one that came that much
 * later.
 */
final class Progress {
    private static final long PATIENCE = 2_000_000_000;

    /** The recorder ends a chunk each second. In a longer silence the process stood still, which does not count. */
    private static final long LONGEST_SILENCE = 1_100_000_000;

    private static final String RULE = "a runnable G is forgotten";

    private final BiConsumer<String, String> report;
    private final Map<Goroutine, Wait> waits = new LinkedHashMap<>();
    private final Map<Scheduler, Idleness> idleness = new HashMap<>();

    /** For each queue, the latest arrival among those that have left it. */
    private final Map<Queue, Long> served = new HashMap<>();

    private long lastEvent;
    private long clock;

    private record Wait(@Nullable Queue queue, boolean jumped, Actor by, long since, long idleBefore) {}

    /** A clock that runs while one of a scheduler's Ps is idle, and could have had an M. */
    private final class Idleness {
        final Set<Processor> idle = new HashSet<>();
        boolean shortOfThreads;
        private long total;
        private long readAt = clock;

        long read() {
            if (!idle.isEmpty() && !shortOfThreads) total += clock - readAt;
            readAt = clock;
            return total;
        }
    }

    Progress(BiConsumer<String, String> report) {
        this.report = report;
    }

    void advance(long time) {
        clock += Math.min(time - lastEvent, LONGEST_SILENCE);
        lastEvent = time;
    }

    void processorChanged(Processor processor, boolean idles) {
        Idleness state = of(processor.scheduler);
        state.read();
        if (!idles) state.idle.remove(processor);
        // An idle P is idled again when no M can be had for it.
        state.shortOfThreads = idles && processor.id < processor.scheduler.maxProcs && !state.idle.add(processor);
    }

    void resized(Scheduler scheduler, int count) {
        Idleness state = of(scheduler);
        state.read();
        state.idle.removeIf(processor -> processor.id >= count);
    }

    /** Without a queue, a thread has taken it and is about to queue or run it. */
    void queued(Goroutine goroutine, @Nullable Queue queue, boolean jumps, Actor by) {
        left(goroutine);
        waits.put(
                goroutine,
                new Wait(queue, jumps, by, clock, of(goroutine.scheduler).read()));
    }

    boolean wasQueuedBy(Goroutine goroutine, Actor thread) {
        Wait wait = waits.get(goroutine);
        return wait != null && wait.by().equals(thread);
    }

    void left(Goroutine goroutine) {
        Wait wait = waits.remove(goroutine);
        if (wait == null) return;
        judge(goroutine, wait);
        if (wait.queue() != null && !wait.jumped() && wait.queue().isFirstComeFirstServed()) {
            served.merge(wait.queue(), wait.since(), Math::max);
        }
    }

    void finish() {
        waits.forEach(this::judge);
    }

    void forget() {
        waits.clear();
        idleness.clear();
    }

    private void judge(Goroutine goroutine, Wait wait) {
        if (clock - wait.since() <= PATIENCE) return;
        long idle = of(goroutine.scheduler).read() - wait.idleBefore();
        long overtaken = served.getOrDefault(wait.queue(), 0L) - wait.since();
        String waited = goroutine + " has waited in " + (wait.queue() == null ? "no queue" : wait.queue());
        if (idle > PATIENCE) {
            report.accept(RULE, waited + " while a P was idle for " + Units.time(idle));
        } else if (overtaken > PATIENCE) {
            report.accept(RULE, waited + ", which has served one that came " + Units.time(overtaken) + " later");
        }
    }

    private Idleness of(Scheduler scheduler) {
        return idleness.computeIfAbsent(scheduler, _ -> new Idleness());
    }
}
