package dev.treadle.internal.doctor;

import dev.treadle.internal.chan.ChannelCore;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.doctor.Observation.Place;
import dev.treadle.internal.doctor.Observation.Readiness;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.TcpSockets;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.CoarseClock;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Makes {@link Observation}s. It reads no stack of a thread that has not run since the last sample. */
final class ThreadReader {
    private final EventCounter events;
    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final Map<Place, Place> places = new HashMap<>();
    private Map<Long, Observation> previous = Map.of();
    private Map<Long, Observation> current = new HashMap<>();
    private @Nullable Map<Thread, Integer> descriptors;
    private @Nullable TcpSockets sockets;
    private boolean socketsFail;

    ThreadReader(EventCounter events) {
        this.events = events;
    }

    void beginSample() {
        previous = current;
        current = new HashMap<>();
        descriptors = null;
        sockets = null;
    }

    /** Returns null if it has ended. */
    @Nullable
    Observation read(Thread thread) {
        Routine routine = Routine.of(thread);
        Observation seen = routine != null ? readGoroutine(routine) : thread.isVirtual() ? null : readPlatform(thread);
        if (seen != null) current.put(seen.id(), seen);
        return seen;
    }

    /** Returns the CPU time that a platform thread has used since the last sample, or 0 if it was not in that. */
    long cpuNanos(Observation platform) {
        Observation earlier = previous.get(platform.id());
        return earlier == null ? 0 : platform.cpuNanos() - earlier.cpuNanos();
    }

    private @Nullable Observation readGoroutine(Routine routine) {
        Thread thread = routine.thread();
        Observation earlier = previous.get(routine.id());
        long turns = events.turnsOf(routine.id());
        if (earlier != null
                && earlier.turns() == turns
                && earlier.since() == Inspector.waitingSince(routine)
                && earlier.place().readiness() == Readiness.NOT_QUEUED
                && earlier.kind() != WaitKind.NONE
                && Stacks.isWaiting(VirtualThreads.state(thread))) return earlier;
        Object blocker = LockSupport.getBlocker(thread);
        GoroutineSnapshot snapshot = GoroutineSnapshot.of(routine, null);
        if (snapshot == null) return null;
        List<StackTraceElement> stack = snapshot.stack();
        TcpSockets.Connection connection =
                snapshot.status().equals(WaitReason.IO.label()) ? connectionOf(thread) : null;
        WaitKind kind = switch (snapshot.state()) {
            case RUNNING, RUNNABLE -> WaitKind.ofRunnable(stack);
            case SYSCALL -> WaitKind.SYSCALL;
            case WAITING -> WaitKind.of(snapshot.status(), stack, connection);
        };
        if (snapshot.pinned() && kind.isIdle()) kind = WaitKind.SYSCALL;
        Readiness queued = snapshot.delay() == null ? Readiness.QUEUED : Readiness.DELAYED;
        Place place = Place.of(
                kind,
                snapshot.fullStatus(),
                snapshot.state() == GoroutineSnapshot.State.RUNNABLE ? queued : Readiness.NOT_QUEUED,
                snapshot.timed(),
                snapshot.locked(),
                isBuffered(blocker, snapshot.status()),
                kind == WaitKind.REMOTE && connection != null ? connection.peerPort() : 0,
                stack);
        return observation(routine.id(), snapshot.since(), turns, 0, blocker, place);
    }

    private @Nullable Observation readPlatform(Thread thread) {
        long id = -thread.threadId();
        long cpu = threads.getThreadCpuTime(thread.threadId());
        Observation earlier = previous.get(id);
        boolean hasNotRun = earlier != null && cpu >= 0 && earlier.cpuNanos() == cpu;
        if (earlier != null && hasNotRun && earlier.kind() != WaitKind.NONE) return earlier;
        Thread.State state = thread.getState();
        Object blocker = LockSupport.getBlocker(thread);
        StackTraceElement[] frames = Stacks.of(thread);
        if (frames.length == 0) return null;
        List<StackTraceElement> stack = Frames.visible(frames);
        String status = state == Thread.State.BLOCKED ? GoroutineSnapshot.MONITOR : Frames.jdkWait(stack);
        // Reading the stack of one that was only short of a CPU has made it run.
        hasNotRun &= threads.getThreadCpuTime(thread.threadId()) == cpu;
        WaitKind kind;
        if (state != Thread.State.RUNNABLE) {
            kind = WaitKind.of(status, stack, null);
        } else {
            // The JVM calls a thread runnable in any blocking call. Only its CPU time shows that it waits.
            kind = hasNotRun || frames[0].isNativeMethod() ? WaitKind.ofCall(stack) : WaitKind.NONE;
            // One that has run lately computes, or is short of a CPU.
            if (kind == WaitKind.SYSCALL && earlier != null && !hasNotRun) kind = WaitKind.NONE;
            if (kind == WaitKind.NONE) kind = WaitKind.ofRunnable(stack);
            status = kind == WaitKind.NONE ? "running" : kind == WaitKind.SYSCALL ? "syscall" : status;
        }
        boolean timed = state == Thread.State.TIMED_WAITING;
        Place place = Place.of(kind, status, Readiness.NOT_QUEUED, timed, false, isBuffered(blocker, status), 0, stack);
        ThreadInfo info = threads.getThreadInfo(thread.threadId());
        long turns = info == null ? 0 : info.getWaitedCount();
        return observation(
                id, earlier != null && hasNotRun ? earlier.since() : CoarseClock.advance(), turns, cpu, blocker, place);
    }

    private Observation observation(
            long id, int since, long turns, long cpuNanos, @Nullable Object blocker, Place place) {
        StackTraceElement call = place.call();
        int identity = blocker != null || call == null
                ? System.identityHashCode(blocker)
                : Frames.method(call).hashCode();
        return new Observation(id, 1, since, turns, cpuNanos, identity, places.computeIfAbsent(place, _ -> place));
    }

    private static boolean isBuffered(@Nullable Object blocker, String status) {
        return blocker instanceof ChannelCore<?> channel
                ? channel.capacity() > 0
                : !status.startsWith("SynchronousQueue");
    }

    private TcpSockets.@Nullable Connection connectionOf(Thread reader) {
        if (descriptors == null) {
            descriptors = new HashMap<>();
            for (SchedulerCore scheduler : LiveSchedulers.list())
                Inspector.forEachSocketReader(scheduler, descriptors::put);
        }
        Integer descriptor = descriptors.get(reader);
        if (descriptor == null || socketsFail) return null;
        try {
            if (sockets == null) sockets = new TcpSockets();
            return sockets.describe(descriptor);
        } catch (LinkageError e) {
            socketsFail = true;
            return null;
        }
    }
}
