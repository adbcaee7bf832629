package dev.treadle.internal.diag.leak;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.Json;
import dev.treadle.internal.diag.dump.Deadlock;
import dev.treadle.internal.diag.dump.Dependency;
import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.diag.dump.WaitGraph;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.CoarseClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Threads that wait for each other. In a simple cycle each waits for the next, and the last for the first.
 *
 * @param behind how many other threads wait for these
 */
public record WaitCycle(List<Member> members, int behind) {
    /** Waits that only the lock's owner can end. Anyone may unlock a {@code Mutex}, or interrupt the other kinds. */
    private static final Set<String> UNBREAKABLE = Set.of(
            GoroutineSnapshot.MONITOR, "ReentrantLock.lock", "WriteLock.lock", "ReadLock.lock", Member.INITIALIZER);

    /**
     * One thread of a cycle.
     *
     * @param id 0 for a platform thread
     * @param since when a goroutine began to wait, in {@link CoarseClock}
     * @param awaited what it waits for and from whom, if that is known
     * @param certain whether no timeout ends its wait, and the JVM's own records show for whom it waits
     */
    public record Member(
            long id,
            String name,
            String status,
            int since,
            List<StackTraceElement> stack,
            Dependency.@Nullable Kind kind,
            @Nullable String awaited,
            boolean timed,
            boolean certain) {
        private static final String INITIALIZER = "class initialization";

        static Member of(GoroutineSnapshot goroutine) {
            long id = goroutine.id();
            return new Member(
                    id,
                    "goroutine " + id,
                    goroutine.status(),
                    goroutine.since(),
                    goroutine.stack(),
                    null,
                    null,
                    false,
                    true);
        }

        /** Returns null if it does not wait any more. */
        private static @Nullable Member of(Thread thread, Dependency edge, Set<Thread> others) {
            Thread.State state = thread.getState();
            boolean initializes = edge.kind() == Dependency.Kind.INITIALIZER;
            if (state == Thread.State.TERMINATED || (state == Thread.State.RUNNABLE) != initializes) return null;
            Routine routine = Routine.of(thread);
            GoroutineSnapshot snapshot = routine == null ? null : GoroutineSnapshot.of(routine, null);
            List<StackTraceElement> stack = snapshot != null ? snapshot.stack() : Frames.visible(Stacks.of(thread));
            String status = state == Thread.State.BLOCKED ? GoroutineSnapshot.MONITOR : Frames.jdkWait(stack);
            if (snapshot != null) status = snapshot.status();
            Thread next = edge.threads().stream()
                    .filter(others::contains)
                    .findFirst()
                    .orElse(edge.threads().getFirst());
            boolean timed = state == Thread.State.TIMED_WAITING;
            return new Member(
                    snapshot == null ? 0 : snapshot.id(),
                    WaitGraph.name(thread),
                    initializes ? INITIALIZER : status,
                    snapshot == null ? 0 : snapshot.since(),
                    stack,
                    edge.kind(),
                    edge.describe(next),
                    timed,
                    edge.exact() && !timed);
        }
    }

    /** Returns one graph's cycles. Since it may have pieced one together from several moments, a later graph must agree. */
    public static List<WaitCycle> in(WaitGraph graph) {
        List<WaitCycle> cycles = new ArrayList<>();
        for (Deadlock deadlock : graph.deadlocks()) {
            List<Member> members = new ArrayList<>();
            deadlock.members().forEach((thread, edge) -> {
                Member member = Member.of(thread, edge, deadlock.members().keySet());
                if (member != null) members.add(member);
            });
            if (members.size() == deadlock.members().size()) cycles.add(new WaitCycle(members, deadlock.behind()));
        }
        return cycles;
    }

    /** Returns the cycles without a timeout that two graphs both have. */
    static List<WaitCycle> find() {
        List<WaitCycle> first = findOnce();
        if (first.isEmpty()) return first;
        for (int start = CoarseClock.advance(); CoarseClock.advance() - start < 3; )
            LockSupport.parkNanos(CoarseClock.NANOS / 2);
        return findOnce().stream().filter(cycle -> cycle.isAmong(first)).toList();
    }

    /** Tells whether one of those has the same members, in the same waits. */
    public boolean isAmong(List<WaitCycle> cycles) {
        return cycles.stream().anyMatch(other -> Set.copyOf(other.members).equals(Set.copyOf(members)));
    }

    /** Tells whether the kinds of wait alone prove that it will never end. */
    public boolean isUnbreakable() {
        return members.stream().allMatch(member -> member.certain() && UNBREAKABLE.contains(member.status()));
    }

    public String summary() {
        return members.stream().map(Member::name).collect(Collectors.joining(" -> ")) + " -> "
                + members.getFirst().name();
    }

    String text() {
        var text = new StringBuilder(
                "cycle: " + summary() + (behind == 0 ? "" : ", with " + behind + " more behind it") + "\n");
        for (Member member : members) {
            text.append('\n')
                    .append(member.name())
                    .append(" [")
                    .append(member.status())
                    .append(member.awaited() == null ? "" : ", for " + member.awaited())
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
                        .put("awaited", member.awaited())
                        .put("stack", member.stack().stream().map(Frames::json).toList()))
                .toList();
    }

    private static List<WaitCycle> findOnce() {
        return in(new WaitGraph(GoroutineList.routines(_ -> true))).stream()
                .filter(cycle -> cycle.members().stream().noneMatch(Member::timed))
                .toList();
    }
}
