package dev.treadle.internal.diag.dump;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.Delay;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.CoarseClock;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One goroutine at one moment. It does not keep the goroutine reachable.
 *
 * @param group its scheduling group's name, or empty
 * @param status the wait reason, or else the state's name
 * @param delay why the policy keeps it runnable
 * @param timed whether a timeout will end the wait
 * @param since when it began to wait or block, in {@link CoarseClock}
 * @param pinned whether it waits without letting go of its M
 * @param lockOwner who holds the lock that it waits for
 */
public record GoroutineSnapshot(
        long id,
        String name,
        String group,
        State state,
        String status,
        @Nullable Delay delay,
        boolean timed,
        int since,
        long waitedSeconds,
        boolean pinned,
        boolean locked,
        long creatorId,
        @Nullable StackTraceElement creator,
        @Nullable String lockOwner,
        List<StackTraceElement> stack) {

    /** Go's states, with its names. */
    public enum State {
        RUNNING,
        RUNNABLE,
        WAITING,
        SYSCALL
    }

    public static final String MONITOR = "synchronized";
    private static final int ATTEMPTS = 3;

    /** Returns null if it has ended. */
    public static @Nullable GoroutineSnapshot of(Routine routine, @Nullable String lockOwner) {
        Thread thread = routine.thread();
        for (int attempt = 1; ; attempt++) {
            Thread.State seen = thread.getState();
            if (seen == Thread.State.TERMINATED) return null;
            WaitReason reason = routine.waitReason();
            MachineView machine = Inspector.machineOf(routine);
            int since = machine == null ? Inspector.waitingSince(routine) : machine.since();
            List<StackTraceElement> stack = Frames.visible(Stacks.of(thread));
            boolean still = thread.getState() == seen && routine.waitReason() == reason;
            // A short goroutine often ends before the caller gets a CPU again, and its stack is no less true.
            boolean ended = !still && !thread.isAlive();
            if (ended && stack.isEmpty()) return null;
            if (!still && !ended && attempt < ATTEMPTS) continue;
            Activity activity = machine == null ? Activity.BETWEEN : machine.activity();
            State state = still ? stateOf(seen, activity) : State.RUNNING;
            boolean hasSince = state == State.SYSCALL
                    || (state == State.WAITING && (machine == null || activity == Activity.BLOCKED));
            int now = CoarseClock.advance();
            if (!hasSince) since = now;
            return new GoroutineSnapshot(
                    routine.id(),
                    thread.getName(),
                    routine.groupName(),
                    state,
                    switch (state) {
                        case RUNNING -> activity == Activity.DETACHED ? "running, detached" : "running";
                        case RUNNABLE -> "runnable";
                        case SYSCALL -> "syscall";
                        case WAITING -> waitOf(seen, reason, stack);
                    },
                    state == State.RUNNABLE ? Inspector.delayOf(routine, activity) : null,
                    seen == Thread.State.TIMED_WAITING,
                    since,
                    (now - since) * CoarseClock.NANOS / 1_000_000_000,
                    state == State.WAITING && machine != null,
                    Inspector.lockedTo(routine) != null,
                    routine.creatorId(),
                    CreationSites.siteOf(routine),
                    state == State.WAITING ? lockOwner : null,
                    stack);
        }
    }

    /** Returns a copy with another id, creator and lock owner. The test kit keeps its own ids and creators. */
    public GoroutineSnapshot renamed(
            long number, long parent, @Nullable StackTraceElement origin, @Nullable String owner) {
        return copy(number, parent, origin, owner, stack);
    }

    /** Returns a copy that shares an equal stack. */
    public GoroutineSnapshot with(List<StackTraceElement> shared) {
        return copy(id, creatorId, creator, lockOwner, shared);
    }

    private GoroutineSnapshot copy(
            long number,
            long parent,
            @Nullable StackTraceElement origin,
            @Nullable String owner,
            List<StackTraceElement> frames) {
        return new GoroutineSnapshot(
                number,
                name,
                group,
                state,
                status,
                delay,
                timed,
                since,
                waitedSeconds,
                pinned,
                locked,
                parent,
                origin,
                owner,
                frames);
    }

    /**
     * Returns the status with the delay, for text. JSON has them apart, so that a filter on {@code runnable} finds all.
     */
    public String fullStatus() {
        return delay == null ? status : status + ", " + delay.label();
    }

    @Nullable
    public String delayLabel() {
        return delay == null ? null : delay.label();
    }

    /** Tells whether the collector itself may wake it. */
    public boolean awaitsCollector() {
        return stack.stream().anyMatch(frame -> frame.getClassName().startsWith("java.lang.ref."));
    }

    public @Nullable StackTraceElement site() {
        return Frames.site(stack);
    }

    /** Tells whether only other code of the program's can end its wait. */
    public boolean awaitsPeer() {
        return state == State.WAITING && !timed && !status.equals(WaitReason.IO.label());
    }

    public boolean awaitsLock() {
        return state == State.WAITING && isLock(status);
    }

    static boolean isLock(String wait) {
        return wait.equals(MONITOR)
                || wait.endsWith("Lock")
                || wait.endsWith("Lock.lock")
                || wait.endsWith("Lock.lockInterruptibly");
    }

    private static State stateOf(Thread.State seen, Activity activity) {
        if (seen != Thread.State.RUNNABLE) return State.WAITING;
        return switch (activity) {
            case BETWEEN, SUSPENDED -> State.RUNNABLE;
            case BLOCKED -> State.SYSCALL;
            case RUNNING, DETACHED -> State.RUNNING;
        };
    }

    private static String waitOf(Thread.State seen, WaitReason reason, List<StackTraceElement> stack) {
        if (seen == Thread.State.BLOCKED) return MONITOR;
        return reason == WaitReason.NONE ? Frames.jdkWait(stack) : reason.label();
    }
}
