package dev.treadle.internal.diag.dump;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.MethodCode;
import dev.treadle.internal.diag.dump.Dependency.Kind;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.Synchronizers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.locks.AbstractQueuedSynchronizer.ConditionObject;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@link WaitGraph}'s edges that nothing records. A full queue's consumer is taken to be a thread that is inside a method
 * which takes from that queue's field or, for a queue that the program has built from a condition, which signals in the same
 * source file. A latch or a group is taken to be for the waiter's children.
 */
final class LikelyDependencies {
    private static final Pattern TAKING = Pattern.compile("\\w*(Queue|Deque)\\.(take|poll).*");

    private static final int MOST_CONSUMERS = 64;
    private static final int MOST_TAKERS = 1000;

    private final List<Thread> threads;
    private final long searchNanos;
    private final MethodCode code = new MethodCode();
    private final IdentityHashMap<Object, Optional<Dependency>> byQueue = new IdentityHashMap<>();
    private @Nullable Map<Long, List<Thread>> children;
    private @Nullable List<Taker> takers;
    private long nanosLeft;

    /**
     * A thread that is busy with an item, and the method to which it will return for the next.
     *
     * @param queueFields null if the method takes from no queue, and only signals
     */
    private record Taker(
            Thread thread,
            StackTraceElement frame,
            @Nullable Set<String> queueFields) {}

    LikelyDependencies(List<Thread> threads, long searchNanos) {
        this.threads = threads;
        this.searchNanos = searchNanos;
        this.nanosLeft = searchNanos;
    }

    @Nullable
    Dependency of(Thread waiter) {
        Routine routine = Routine.of(waiter);
        WaitReason reason = routine == null ? WaitReason.NONE : routine.waitReason();
        Object blocker = LockSupport.getBlocker(waiter);
        if (routine != null
                && (reason == WaitReason.WAIT_GROUP || (WaitGraph.hasInternals() && Synchronizers.isLatch(blocker)))) {
            List<Thread> own = children().get(routine.id());
            return own == null ? null : new Dependency(Kind.CHILDREN, "what it started", own, false);
        }
        boolean inObjectWait = blocker == null && (routine == null || Stacks.isInObjectWait(waiter));
        boolean mayPut = reason == WaitReason.CHANNEL_SEND
                || reason == WaitReason.COND
                || blocker instanceof ConditionObject
                || blocker instanceof BlockingQueue;
        if (!mayPut && !inObjectWait) return null;
        Optional<Dependency> known = byQueue.get(blocker);
        if (known != null) return known.orElse(null);
        if (nanosLeft <= 0) return null;
        long start = Clock.now();
        Dependency found = consumers(waiter, reason);
        nanosLeft -= Clock.now() - start;
        if (blocker != null) byQueue.put(blocker, Optional.ofNullable(found));
        return found;
    }

    private @Nullable Dependency consumers(Thread sender, WaitReason reason) {
        List<StackTraceElement> stack = Frames.visible(Stacks.of(sender));
        String wait = reason == WaitReason.NONE ? Frames.jdkWait(stack) : reason.label();
        StackTraceElement site =
                stack.stream().filter(Frames::isProgram).findFirst().orElse(null);
        if (site == null || !Frames.awaitsRoom(wait, stack)) return null;
        boolean onCondition = !Frames.conditionWaiter(wait, stack).isEmpty();
        Set<String> fields = code.queueFieldsOnLine(site, sender);
        Set<Thread> sameField = new LinkedHashSet<>();
        Set<Thread> sameFile = new LinkedHashSet<>();
        for (Taker taker : takers()) {
            Set<String> taken = taker.queueFields();
            boolean near = Objects.equals(taker.frame().getFileName(), site.getFileName())
                    && !Frames.method(taker.frame()).equals(Frames.method(site));
            if (taken == null) {
                if (onCondition && near) sameFile.add(taker.thread());
            } else if (!Collections.disjoint(fields, taken)) {
                sameField.add(taker.thread());
            } else if (!onCondition
                    && near
                    && (fields.isEmpty() || taken.isEmpty())
                    && !taker.thread().equals(sender)) {
                sameFile.add(taker.thread());
            }
        }
        List<Thread> found = List.copyOf(sameField.isEmpty() ? sameFile : sameField);
        // One field may stand for many queues, so a long list says nothing.
        return found.isEmpty() || found.size() > MOST_CONSUMERS
                ? null
                : new Dependency(Kind.CONSUMER, "room in a queue", found, false);
    }

    private List<Taker> takers() {
        if (takers != null) return takers;
        takers = new ArrayList<>();
        long deadline = Clock.after(searchNanos);
        for (Thread thread : threads) {
            Routine routine = Routine.of(thread);
            if (Clock.now() > deadline || takers.size() > MOST_TAKERS) {
                takers.clear(); // With one consumer missed, the others could look deadlocked.
                break;
            }
            if (routine != null && routine.waitReason() == WaitReason.CHANNEL_RECEIVE) continue;
            List<StackTraceElement> stack = Frames.visible(Stacks.of(thread));
            if (TAKING.matcher(Frames.jdkWait(stack)).matches()) continue; // So its queue is empty.
            for (StackTraceElement frame : stack) {
                if (!Frames.isProgram(frame)) continue;
                Set<String> fields = code.queueFieldsTakenFrom(frame, thread);
                if (fields != null || code.signals(frame, thread)) takers.add(new Taker(thread, frame, fields));
            }
        }
        return takers;
    }

    private Map<Long, List<Thread>> children() {
        if (children != null) return children;
        children = new HashMap<>();
        for (Thread thread : threads) {
            Routine routine = Routine.of(thread);
            if (routine != null)
                children.computeIfAbsent(routine.creatorId(), _ -> new ArrayList<>())
                        .add(thread);
        }
        return children;
    }
}
