package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.Dependency;
import dev.treadle.internal.diag.dump.ThreadPool;
import dev.treadle.internal.diag.dump.WaitGraph;
import dev.treadle.internal.diag.leak.WaitCycle;
import dev.treadle.internal.doctor.Observation.Place;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the doctor keeps of one {@link WaitGraph}.
 *
 * @param chains by the waiter's id, for a few waiters at each place
 * @param executors those whose workers are all busy while tasks are queued
 * @param gap which edges may be missing
 */
record Relations(
        Map<Long, Chain> chains,
        List<WaitCycle> cycles,
        List<Backlog> executors,
        @Nullable String gap) {
    private static final int CHAINS_PER_PLACE = 3;
    private static final int LONGEST_CHAIN = 8;
    private static final int WORKERS_SEEN = 16;

    /**
     * The way from a waiter to the thread that waits for no other.
     *
     * @param kind of the first edge
     * @param text completes "They wait for"
     * @param root null if it has ended
     * @param cyclic whether it ends in a cycle instead
     */
    record Chain(
            Dependency.Kind kind, String text, @Nullable Place root, boolean cyclic) {}

    /**
     * A saturated executor. Objects are known by their identity hashes.
     *
     * @param seen where some of its workers are
     * @param tasks some of its queued tasks, from the first to the last
     */
    record Backlog(int executor, int workers, List<Place> seen, int queued, List<Integer> tasks) {}

    static Relations of(WaitGraph graph, Map<Thread, Observation> sampled, Function<Thread, @Nullable Place> places) {
        Map<Long, Chain> chains = new HashMap<>();
        Map<List<Object>, Integer> followed = new HashMap<>();
        sampled.forEach((thread, one) -> {
            if (one.kind() == WaitKind.NONE || one.kind().isIdle()) return;
            if (followed.merge(Arrays.asList(one.kind(), one.site()), 1, Integer::sum) > CHAINS_PER_PLACE) return;
            Chain chain = follow(graph, thread, places);
            if (chain != null) chains.put(one.id(), chain);
        });
        List<Backlog> executors = new ArrayList<>();
        for (ThreadPool pool : graph.pools()) {
            if (pool.isSaturated()) executors.add(backlog(pool, places));
        }
        return new Relations(chains, WaitCycle.in(graph), executors, graph.gap());
    }

    private static @Nullable Chain follow(WaitGraph graph, Thread waiter, Function<Thread, @Nullable Place> places) {
        Dependency first = graph.dependencyOf(waiter);
        if (first == null) return null;
        var text = new StringBuilder();
        Set<Thread> passed = new HashSet<>(Set.of(waiter));
        for (Dependency edge = first; ; ) {
            Thread next = edge.threads().getFirst();
            text.append(edge.describe(next)).append(edge.exact() ? "" : " (probably)");
            Place place = places.apply(next);
            if (place == null) {
                boolean abandoned = edge.kind() == Dependency.Kind.LOCK || edge.kind() == Dependency.Kind.READERS;
                return abandoned && !next.isAlive()
                        ? new Chain(first.kind(), text + ", which has ended without unlocking", null, false)
                        : null;
            }
            boolean cyclic = !passed.add(next);
            Dependency further = cyclic || passed.size() > LONGEST_CHAIN ? null : graph.dependencyOf(next);
            if (further == null) return new Chain(first.kind(), text + ", which is " + place.describe(), place, cyclic);
            text.append(", which waits at ")
                    .append(Frames.describe(place.site()))
                    .append(" for ");
            edge = further;
        }
    }

    private static Backlog backlog(ThreadPool pool, Function<Thread, @Nullable Place> places) {
        List<Place> seen = new ArrayList<>();
        for (Thread worker : pool.workers()) {
            Place place = seen.size() < WORKERS_SEEN ? places.apply(worker) : null;
            if (place != null) seen.add(place);
        }
        // The same tasks are picked from each sample: the first, and those with certain hashes.
        int stride = Integer.highestOneBit(pool.tasks().size() / 256 + 1);
        List<Integer> tasks = new ArrayList<>();
        for (Object task : pool.tasks()) {
            int hash = System.identityHashCode(task);
            if (tasks.isEmpty() || hash % stride == 0) tasks.add(hash);
        }
        return new Backlog(
                System.identityHashCode(pool.executor()), pool.workers().size(), seen, pool.queued(), tasks);
    }
}
