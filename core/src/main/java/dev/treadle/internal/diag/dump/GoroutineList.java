package dev.treadle.internal.diag.dump;

import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Lists the goroutines of every scheduler, while they run. */
public final class GoroutineList {
    /**
     * Held while listing, and while the leak detector has goroutines off the registry. Its holder waits for no
     * goroutine.
     */
    public static final Object LISTING = new Object();

    private GoroutineList() {}

    /** Returns those that pass the test, by id, each once. */
    public static List<Routine> routines(Predicate<Routine> wanted) {
        List<Routine> found = new ArrayList<>();
        synchronized (LISTING) {
            for (SchedulerCore scheduler : LiveSchedulers.list()) {
                scheduler.forEachRoutine(routine -> {
                    if (wanted.test(routine)) found.add(routine);
                });
            }
        }
        found.sort(Comparator.comparingLong(Routine::id));
        int kept = 0;
        for (int i = 0; i < found.size(); i++) {
            if (kept == 0 || !found.get(kept - 1).equals(found.get(i))) found.set(kept++, found.get(i));
        }
        return found.subList(0, kept);
    }

    /** Takes each snapshot only as it is consumed, so that a million need little memory. */
    public static Stream<GoroutineSnapshot> snapshots() {
        return snapshots(routines(_ -> true), true);
    }

    /** Names only the owners of locks, and finds them only among these goroutines and the platform threads. */
    public static Stream<GoroutineSnapshot> snapshots(List<Routine> routines) {
        return snapshots(routines, false);
    }

    private static Stream<GoroutineSnapshot> snapshots(List<Routine> routines, boolean allEdges) {
        var graph = new WaitGraph(routines);
        return routines.stream()
                .map(routine -> {
                    Dependency edge = graph.dependencyOf(routine.thread());
                    if (edge == null) return GoroutineSnapshot.of(routine, null);
                    Thread other = edge.threads().getFirst();
                    if (edge.kind() == Dependency.Kind.LOCK)
                        return GoroutineSnapshot.of(routine, WaitGraph.name(other));
                    GoroutineSnapshot snapshot = GoroutineSnapshot.of(routine, null);
                    return snapshot != null && allEdges ? snapshot.awaiting(edge.describe(other)) : snapshot;
                })
                .filter(Objects::nonNull);
    }

    /** Returns the N for a sample of one goroutine in N that has at most about {@code size} of them. */
    public static int strideFor(int size) {
        long live = 0;
        for (SchedulerCore scheduler : LiveSchedulers.list())
            live += scheduler.lifecycle().liveGoroutines();
        return (int) Math.max(Math.ceilDiv(live, size), 1);
    }

    /**
     * Picks one goroutine in {@code stride}, always the same ones. Ids are hashed, so that a pattern in them adds no
     * bias.
     */
    public static boolean isSampled(long id, int stride) {
        return ((id * 0x9E3779B97F4A7C15L) >>> 33) % stride == 0;
    }
}
