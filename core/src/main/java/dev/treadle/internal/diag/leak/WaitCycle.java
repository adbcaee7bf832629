package dev.treadle.internal.diag.leak;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.diag.dump.LockGraph;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.CoarseClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Threads that wait for each other: each for the next, and the last for the first. */
public record WaitCycle(List<Member> members) {
    /** Waits that only the lock's owner can end. Anyone may unlock a {@code Mutex}, or interrupt the other kinds. */
    private static final Set<String> UNBREAKABLE =
            Set.of(GoroutineSnapshot.MONITOR, "ReentrantLock.lock", "WriteLock.lock");

    /**
     * One thread of a cycle.
     *
     * @param id 0 for a platform thread
     * @param since when a goroutine began to wait, in {@link CoarseClock}
     */
    public record Member(long id, String name, String status, int since, List<StackTraceElement> stack) {
        static Member of(GoroutineSnapshot goroutine) {
            return new Member(
                    goroutine.id(),
                    "goroutine " + goroutine.id(),
                    goroutine.status(),
                    goroutine.since(),
                    goroutine.stack());
        }

        private static @Nullable Member of(Thread thread) {
            Routine routine = Routine.of(thread);
            if (routine != null) {
                GoroutineSnapshot snapshot = GoroutineSnapshot.of(routine, null);
                return snapshot != null && snapshot.awaitsPeer() ? of(snapshot) : null;
            }
            List<StackTraceElement> stack = Frames.visible(Stacks.of(thread));
            return switch (thread.getState()) {
                case BLOCKED -> new Member(0, LockGraph.name(thread), GoroutineSnapshot.MONITOR, 0, stack);
                case WAITING -> new Member(0, LockGraph.name(thread), Frames.jdkWait(stack), 0, stack);
                default -> null;
            };
        }
    }

    /**
     * Returns the cycles of lock owners that two scans both find. One scan could piece a cycle together from several
     * moments.
     */
    static List<WaitCycle> ofLocks() {
        List<WaitCycle> first = findCycles();
        if (first.isEmpty()) return first;
        for (int start = CoarseClock.advance(); CoarseClock.advance() - start < 3; )
            LockSupport.parkNanos(CoarseClock.NANOS / 2);
        return findCycles().stream().filter(first::contains).toList();
    }

    /** Tells whether the kinds of lock alone prove that it will never end. */
    boolean isUnbreakable() {
        return members.stream().allMatch(member -> UNBREAKABLE.contains(member.status()));
    }

    public String summary() {
        return members.stream().map(Member::name).collect(Collectors.joining(" -> ")) + " -> "
                + members.getFirst().name();
    }

    String text() {
        var text = new StringBuilder("cycle: " + summary() + "\n");
        for (Member member : members) {
            text.append('\n')
                    .append(member.name())
                    .append(" [")
                    .append(member.status())
                    .append("]:\n");
            text.append(GoroutineDump.text(member.stack()));
        }
        return text.toString();
    }

    List<Json> json() {
        return members.stream()
                .map(member -> new Json()
                        .put("id", member.id() == 0 ? null : member.id())
                        .put("name", member.name())
                        .put("status", member.status())
                        .put("stack", member.stack().stream().map(Frames::json).toList()))
                .toList();
    }

    private static List<WaitCycle> findCycles() {
        List<WaitCycle> cycles = new ArrayList<>();
        for (List<Thread> threads : new LockGraph(GoroutineList.routines(_ -> true)).cycles()) {
            List<Member> members = new ArrayList<>();
            for (Thread thread : threads) {
                Member member = Member.of(thread);
                if (member != null) members.add(member);
            }
            if (members.size() == threads.size()) cycles.add(new WaitCycle(members));
        }
        return cycles;
    }
}
