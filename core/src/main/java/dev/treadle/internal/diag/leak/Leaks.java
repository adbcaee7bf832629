package dev.treadle.internal.diag.leak;

import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineGroup;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Routine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Goroutines that are proved never to wake, and those that are only suspected. A cycle's members are in no group.
 *
 * @param limit why the collector proved nothing, if it could not
 */
public record Leaks(
        List<WaitCycle> provedCycles,
        List<GoroutineGroup> proved,
        List<WaitCycle> suspectedCycles,
        List<GoroutineGroup> suspected,
        long suspectSeconds,
        @Nullable String limit) {

    /** What the collector may do. */
    public enum Collecting {
        NONE,
        KEEPING,
        FREEING
    }

    /** Each goroutine that may be part of a cycle of channels costs a collection, so only a few are tried. */
    private static final int MOST_TRIED_FOR_CYCLES = 6;

    private static final String NOT_ASKED = "no collection was asked for";
    private static final long LARGEST_HEAP_FOR_CYCLES = 256 << 20;

    /** Suspects whatever has waited for {@code suspectSeconds} with no timeout, and not for a socket. */
    public static Leaks find(long suspectSeconds, Collecting collecting) {
        List<WaitCycle> lockCycles = WaitCycle.find();
        String limit = switch (collecting) {
            case NONE -> NOT_ASKED;
            case KEEPING -> GcLeakDetector.obstacle();
            case FREEING -> null;
        };
        List<GoroutineSnapshot> waiters = limit != null && suspectSeconds == Long.MAX_VALUE ? List.of() : waiters();
        long[] ids = waiters.stream().mapToLong(GoroutineSnapshot::id).toArray();
        long[] found = limit != null || ids.length == 0
                ? new long[0]
                : GcLeakDetector.unreachable(ids, collecting == Collecting.FREEING);
        if (found == null) limit = "the JVM ignores System.gc()";
        long[] dead = found == null ? new long[0] : found;

        List<WaitCycle> provedCycles = new ArrayList<>();
        List<WaitCycle> suspectedCycles = new ArrayList<>();
        for (WaitCycle cycle : lockCycles) {
            boolean certain = cycle.isUnbreakable() || cycle.members().stream().allMatch(one -> has(dead, one.id()));
            (certain ? provedCycles : suspectedCycles).add(cycle);
        }
        if (collecting == Collecting.KEEPING) {
            provedCycles.addAll(cyclesAmong(
                    GoroutineGroup.of(outside(lockCycles, waiters).filter(one -> has(dead, one.id())))));
        }
        List<WaitCycle> all =
                Stream.concat(provedCycles.stream(), suspectedCycles.stream()).toList();
        return new Leaks(
                provedCycles,
                GoroutineGroup.of(outside(all, waiters).filter(one -> has(dead, one.id()))),
                suspectedCycles,
                GoroutineGroup.of(outside(all, waiters)
                        .filter(one -> !has(dead, one.id()) && one.waitedSeconds() >= suspectSeconds)),
                suspectSeconds,
                limit);
    }

    private static long usedHeap() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    public String text() {
        var text = new StringBuilder();
        if (NOT_ASKED.equals(limit)) text.append("Without --gc, only deadlocks are proved.\n\n");
        else if (limit != null)
            text.append("The collector proved nothing, since ").append(limit).append(".\n\n");
        section(text, "PROVED: ", " can never wake", provedCycles, proved);
        text.append('\n');
        String why = " in a cycle, or waiting for " + suspectSeconds + " s or more with no timeout";
        section(text, "SUSPECTED: ", why, suspectedCycles, suspected);
        return text.toString();
    }

    public Json json() {
        return new Json()
                .put("proved", json(provedCycles, proved))
                .put("suspected", json(suspectedCycles, suspected))
                .put("limit", limit);
    }

    /** Counts goroutines, and so no platform thread of a cycle. */
    public static long count(List<WaitCycle> cycles, List<GoroutineGroup> groups) {
        return groups.stream().mapToLong(GoroutineGroup::count).sum()
                + members(cycles).filter(member -> member.id() != 0).count();
    }

    public static Stream<WaitCycle.Member> members(List<WaitCycle> cycles) {
        return cycles.stream().flatMap(cycle -> cycle.members().stream());
    }

    private static Json json(List<WaitCycle> cycles, List<GoroutineGroup> groups) {
        return new Json()
                .put("count", count(cycles, groups))
                .put("cycles", cycles.stream().map(WaitCycle::json).toList())
                .put("groups", groups.stream().map(GoroutineDump::json).toList());
    }

    private static void section(
            StringBuilder text, String title, String why, List<WaitCycle> cycles, List<GoroutineGroup> groups) {
        long count = count(cycles, groups);
        text.append(title)
                .append(count)
                .append(count == 1 ? " goroutine" : " goroutines")
                .append(why)
                .append('\n');
        for (WaitCycle cycle : cycles) text.append('\n').append(cycle.text());
        for (GoroutineGroup group : groups) text.append('\n').append(GoroutineDump.text(group));
    }

    /** The stacks are taken before the collection, since a goroutine that it frees has none afterwards. */
    private static List<GoroutineSnapshot> waiters() {
        Map<List<StackTraceElement>, List<StackTraceElement>> stacks = new HashMap<>();
        List<GoroutineSnapshot> waiters = new ArrayList<>();
        for (Routine routine : GoroutineList.routines(one -> Stacks.waitsWithoutLimit(one.thread()))) {
            GoroutineSnapshot snapshot = GoroutineSnapshot.of(routine, null);
            if (snapshot == null || !snapshot.awaitsPeer() || snapshot.awaitsCollector()) continue;
            waiters.add(snapshot.with(stacks.computeIfAbsent(snapshot.stack(), stack -> stack)));
        }
        return waiters;
    }

    private static Stream<GoroutineSnapshot> outside(List<WaitCycle> cycles, List<GoroutineSnapshot> waiters) {
        Set<Long> members =
                new HashSet<>(members(cycles).map(WaitCycle.Member::id).toList());
        return waiters.stream().filter(waiter -> !members.contains(waiter.id()));
    }

    /**
     * A channel has no owner. But leaked goroutines that wait for different things, and can each reach the other, are
     * waiting for each other. A collection that keeps one of them alive shows which others that one reaches.
     */
    private static List<WaitCycle> cyclesAmong(List<GoroutineGroup> leaked) {
        List<GoroutineSnapshot> lone = leaked.stream()
                .filter(group -> group.count() == 1)
                .map(GoroutineGroup::first)
                .toList();
        if (lone.size() < 2 || lone.size() > MOST_TRIED_FOR_CYCLES || usedHeap() > LARGEST_HEAP_FOR_CYCLES) {
            return List.of();
        }
        long[] all = lone.stream().mapToLong(GoroutineSnapshot::id).toArray();
        Map<Long, long[]> unreached = new HashMap<>();
        for (long kept : all) {
            long[] rest = GcLeakDetector.unreachable(
                    Arrays.stream(all).filter(id -> id != kept).toArray(), false);
            unreached.put(kept, rest == null ? all : rest);
        }
        Map<Long, Integer> blockers = blockers(all);
        List<WaitCycle> cycles = new ArrayList<>();
        List<GoroutineSnapshot> left = new ArrayList<>(lone);
        while (!left.isEmpty()) {
            long first = left.getFirst().id();
            List<GoroutineSnapshot> mutual = left.stream()
                    .filter(other -> other.id() == first
                            || !(has(unreached.getOrDefault(first, all), other.id())
                                    || has(unreached.getOrDefault(other.id(), all), first)))
                    .toList();
            left.removeAll(mutual);
            if (mutual.stream().map(one -> blockers.get(one.id())).distinct().count() > 1) {
                cycles.add(
                        new WaitCycle(mutual.stream().map(WaitCycle.Member::of).toList(), 0));
            }
        }
        return cycles;
    }

    private static Map<Long, Integer> blockers(long[] ids) {
        Map<Long, Integer> blockers = new HashMap<>();
        for (Routine routine : GoroutineList.routines(one -> has(ids, one.id()))) {
            blockers.put(routine.id(), System.identityHashCode(LockSupport.getBlocker(routine.thread())));
        }
        return blockers;
    }

    private static boolean has(long[] sorted, long id) {
        return Arrays.binarySearch(sorted, id) >= 0;
    }
}
