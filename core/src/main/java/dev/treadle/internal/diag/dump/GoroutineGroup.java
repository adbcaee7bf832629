package dev.treadle.internal.diag.dump;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Goroutines that are alike in status, scheduling group, stack and creator's line. */
public final class GoroutineGroup {
    private static final int MOST_IDS = 5;

    private GoroutineSnapshot first;
    private final List<Long> ids = new ArrayList<>();
    private long count;
    private long shortestWait = Long.MAX_VALUE;
    private long longestWait;

    private GoroutineGroup(GoroutineSnapshot first) {
        this.first = first;
    }

    /** Returns the commonest first. */
    public static List<GoroutineGroup> of(Stream<GoroutineSnapshot> snapshots) {
        Map<List<Object>, GoroutineGroup> groups = new LinkedHashMap<>();
        snapshots.forEachOrdered(next -> {
            List<Object> key = Arrays.asList(
                    next.fullStatus(), next.group(), next.locked(), next.pinned(), next.creator(), next.stack());
            groups.computeIfAbsent(key, _ -> new GoroutineGroup(next)).add(next);
        });
        return groups.values().stream()
                .sorted(Comparator.comparingLong(GoroutineGroup::count).reversed())
                .toList();
    }

    /** Returns one of them, with a lock's owner only if all wait for the same. */
    public GoroutineSnapshot first() {
        return first;
    }

    public long count() {
        return count;
    }

    /** Returns the first few. */
    public List<Long> ids() {
        return ids;
    }

    long shortestWait() {
        return shortestWait;
    }

    long longestWait() {
        return longestWait;
    }

    private void add(GoroutineSnapshot member) {
        if (first.lockOwner() != null && !first.lockOwner().equals(member.lockOwner())) {
            first = first.renamed(first.id(), first.creatorId(), first.creator(), null);
        }
        if (count++ < MOST_IDS) ids.add(member.id());
        shortestWait = Math.min(shortestWait, member.waitedSeconds());
        longestWait = Math.max(longestWait, member.waitedSeconds());
    }
}
