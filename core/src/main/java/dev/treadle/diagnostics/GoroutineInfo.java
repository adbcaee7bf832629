package dev.treadle.diagnostics;

import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One goroutine at one moment. It does not keep the goroutine reachable. */
public final class GoroutineInfo implements Report {
    /** What a goroutine is doing. */
    public enum State {
        /** It has a thread, and computes. */
        RUNNING,
        /** It waits for a P. {@link GoroutineInfo#delay} may say why. */
        RUNNABLE,
        /** It waits for a channel, a lock, a timer, a socket or the like. */
        WAITING,
        /** It holds a thread in a blocking call. */
        SYSCALL
    }

    /** Why the scheduler keeps a runnable goroutine waiting. Later releases may add to these. */
    public enum Delay {
        /** It computes for long, and is stopped on its OS thread until its turn comes. */
        SUSPENDED,
        /** It computes for long, has yielded, and waits for its turn. */
        LONG_WORK,
        /** It is not started yet, because long work is ahead of it. */
        HELD,
        /** It waits for long work to finish, because that has much of the heap. */
        HELD_FOR_MEMORY
    }

    private final GoroutineSnapshot snapshot;

    GoroutineInfo(GoroutineSnapshot snapshot) {
        this.snapshot = snapshot;
    }

    /** Returns its id, which is unique in the JVM. */
    public long id() {
        return snapshot.id();
    }

    /** Returns its thread's name, which is empty unless the program gave one. */
    public String name() {
        return snapshot.name();
    }

    /** Returns the name of the scheduling group that it is in. */
    public Optional<String> schedulingGroup() {
        return Optional.of(snapshot.group()).filter(name -> !name.isEmpty());
    }

    /** Returns what it is doing. */
    public State state() {
        return State.valueOf(snapshot.state().name());
    }

    /** Returns why it waits, such as {@code chan receive} or {@code ReentrantLock.lock}, or else its state's name. */
    public String status() {
        return snapshot.status();
    }

    /** Returns why it waits for a P, unless it is simply in a run queue, or is not runnable. */
    public Optional<Delay> delay() {
        return Optional.ofNullable(snapshot.delay()).map(delay -> Delay.valueOf(delay.name()));
    }

    /** Returns how long it has been waiting or blocked, to within a second. */
    public Duration waited() {
        return Duration.ofSeconds(snapshot.waitedSeconds());
    }

    /** Tells whether it has called {@code Go.lockOSThread}. */
    public boolean isLockedToThread() {
        return snapshot.locked();
    }

    /** Names the goroutine or the thread that holds the lock that it waits for, if that is known. */
    public Optional<String> lockOwner() {
        return Optional.ofNullable(snapshot.lockOwner());
    }

    /** Returns the id of the goroutine that started it, or 0 if another kind of thread did. */
    public long creatorId() {
        return snapshot.creatorId();
    }

    /** Returns the line that started it, if {@linkplain Diagnostics#recordCreators creators were recorded} then. */
    public Optional<StackTraceElement> creator() {
        return Optional.ofNullable(snapshot.creator());
    }

    /** Returns its frames, innermost first, without the runtime's own. It is empty before the goroutine first runs. */
    public List<StackTraceElement> stack() {
        return List.copyOf(snapshot.stack());
    }

    @Override
    public String toJson() {
        return GoroutineDump.json(snapshot).toString();
    }

    /** Returns its entry in a dump. */
    @Override
    public String toString() {
        return GoroutineDump.text(snapshot);
    }
}
