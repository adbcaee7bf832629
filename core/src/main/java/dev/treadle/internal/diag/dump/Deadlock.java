package dev.treadle.internal.diag.dump;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Threads that wait for each other. A cycle alone is not enough where any one of several threads could end a wait, as an
 * executor's workers can: then all of those must be stuck too.
 *
 * @param members each with what it waits for; those of a simple cycle are in its order
 * @param behind how many other threads wait for the members, directly or not
 */
public record Deadlock(Map<Thread, Dependency> members, int behind) {
    static List<Deadlock> in(Map<Thread, Dependency> edges) {
        Map<Thread, List<Thread>> waitersOf = new HashMap<>();
        edges.forEach((waiter, dependency) -> {
            for (Thread thread : dependency.threads())
                waitersOf.computeIfAbsent(thread, _ -> new ArrayList<>()).add(waiter);
        });
        Map<Thread, Dependency> stuck = stuck(edges, waitersOf);
        Set<Thread> unvisited = new LinkedHashSet<>(stuck.keySet());
        Set<Thread> inCycles = inCycles(stuck, waitersOf);
        List<Deadlock> deadlocks = new ArrayList<>();
        for (Thread start : inCycles) {
            if (!unvisited.remove(start)) continue;
            Map<Thread, Dependency> members = new LinkedHashMap<>();
            for (Deque<Thread> open = new ArrayDeque<>(List.of(start)); !open.isEmpty(); ) {
                Thread member = open.pop();
                Dependency dependency = edges.get(member);
                if (dependency == null) continue;
                members.put(member, dependency);
                for (Thread next : dependency.threads()) {
                    if (inCycles.contains(next) && unvisited.remove(next)) open.push(next);
                }
            }
            int behind = 0;
            for (Deque<Thread> open = new ArrayDeque<>(members.keySet()); !open.isEmpty(); ) {
                for (Thread waiter : waitersOf.getOrDefault(open.pop(), List.of())) {
                    if (inCycles.contains(waiter) || !unvisited.remove(waiter)) continue;
                    behind++;
                    open.push(waiter);
                }
            }
            deadlocks.add(new Deadlock(members, behind));
        }
        return deadlocks;
    }

    /** Lets go each waiter whose wait could end, until only those are left that never go on. */
    private static Map<Thread, Dependency> stuck(Map<Thread, Dependency> edges, Map<Thread, List<Thread>> waitersOf) {
        Map<Thread, Dependency> stuck = new LinkedHashMap<>(edges);
        Map<Thread, Integer> freed = new HashMap<>();
        Deque<Thread> free = new ArrayDeque<>(waitersOf.keySet());
        free.removeIf(edges::containsKey);
        while (!free.isEmpty()) {
            for (Thread waiter : waitersOf.getOrDefault(free.pop(), List.of())) {
                Dependency dependency = stuck.get(waiter);
                if (dependency == null) continue;
                int count = freed.merge(waiter, 1, Integer::sum);
                if (!dependency.needsAny() && count < dependency.threads().size()) continue;
                stuck.remove(waiter);
                free.push(waiter);
            }
        }
        return stuck;
    }

    /** Peels off each stuck thread that no other waits for. */
    private static Set<Thread> inCycles(Map<Thread, Dependency> stuck, Map<Thread, List<Thread>> waitersOf) {
        Set<Thread> left = new LinkedHashSet<>(stuck.keySet());
        Map<Thread, Long> waiters = new HashMap<>();
        Deque<Thread> leaves = new ArrayDeque<>();
        for (Thread thread : left) {
            long count = waitersOf.getOrDefault(thread, List.of()).stream()
                    .filter(stuck::containsKey)
                    .count();
            waiters.put(thread, count);
            if (count == 0) leaves.add(thread);
        }
        while (!leaves.isEmpty()) {
            Thread leaf = leaves.pop();
            Dependency dependency = stuck.get(leaf);
            if (dependency == null || !left.remove(leaf)) continue;
            for (Thread next : dependency.threads()) {
                if (waiters.merge(next, -1L, Long::sum) == 0) leaves.push(next);
            }
        }
        return left;
    }
}
