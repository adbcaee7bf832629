package dev.treadle.internal.diag.dump;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which thread waits for a lock that which other thread holds, among goroutines and platform threads. */
public final class LockGraph {
    /** The JVM names a monitor's owner only in that owner's snapshot, so owners are searched for, for this long. */
    private static final long SEARCH_NANOS = 3_000_000_000L;

    private final List<Thread> threads = new ArrayList<>();
    private final Map<Thread, Thread> monitorOwners = new HashMap<>();

    public LockGraph(List<Routine> routines) {
        Arrays.stream(Locks.platformThreads())
                .filter(thread -> !ServiceThread.isOurs(thread))
                .forEach(threads::add);
        for (Routine routine : routines) threads.add(routine.thread());
        findMonitorOwners();
    }

    public static String name(Thread thread) {
        Routine routine = Routine.of(thread);
        return routine != null ? "goroutine " + routine.id() : "thread \"" + Text.inert(thread.getName()) + "\"";
    }

    @Nullable
    String ownerName(Thread waiter) {
        Thread owner = owner(waiter);
        return owner == null ? null : name(owner);
    }

    /** Returns each cycle, with every thread before the owner of the lock that it wants. */
    public List<List<Thread>> cycles() {
        List<List<Thread>> cycles = new ArrayList<>();
        Map<Thread, Thread> reachedFrom = new HashMap<>();
        for (Thread start : threads) {
            if (owner(start) == null) continue;
            List<Thread> path = new ArrayList<>();
            Thread at = start;
            for (; at != null && reachedFrom.putIfAbsent(at, start) == null; at = owner(at)) path.add(at);
            int entry = at == null ? -1 : path.indexOf(at);
            if (entry >= 0) cycles.add(List.copyOf(path.subList(entry, path.size())));
        }
        return cycles;
    }

    private @Nullable Thread owner(Thread waiter) {
        return switch (waiter.getState()) {
            case BLOCKED -> monitorOwners.get(waiter);
            case WAITING, TIMED_WAITING -> Locks.awaitedOwner(waiter);
            default -> null;
        };
    }

    private void findMonitorOwners() {
        long deadline = Clock.after(SEARCH_NANOS);
        var wanted = new IdentityHashMap<Object, List<Thread>>();
        for (Thread thread : threads) {
            if (thread.getState() != Thread.State.BLOCKED) continue;
            Object monitor = Stacks.monitorsOf(thread).wanted();
            if (monitor != null)
                wanted.computeIfAbsent(monitor, _ -> new ArrayList<>()).add(thread);
            if (Clock.now() > deadline - SEARCH_NANOS / 2) break;
        }
        for (Thread thread : threads) {
            if (wanted.isEmpty() || Clock.now() > deadline) return;
            Stacks.Monitors monitors = Stacks.monitorsOf(thread);
            if (!monitors.exact()) continue;
            for (Object monitor : monitors.owned()) {
                if (isInWait(thread, monitor, wanted)) continue;
                List<Thread> waiters = wanted.remove(monitor);
                if (waiters != null) waiters.forEach(waiter -> monitorOwners.put(waiter, thread));
            }
        }
    }

    /** A thread that was itself waiting for the monitor a moment ago has only just taken it, so it is skipped. */
    private static boolean isInWait(Thread thread, Object monitor, Map<Object, List<Thread>> wanted) {
        return wanted.getOrDefault(monitor, List.of()).contains(thread);
    }
}
