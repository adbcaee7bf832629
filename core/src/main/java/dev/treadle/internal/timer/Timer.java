package dev.treadle.internal.timer;

import dev.treadle.internal.jdk.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One action at one time. It either fires or is cancelled. The action runs on an M outside any goroutine, so it may only
 * wake or start goroutines: no user code, and no lock that a goroutine can hold while unmounted.
 *
 * <p>It is a {@link ScheduledFuture} because the JDK wants one to cancel; nobody can wait for it.
 */
public final class Timer implements ScheduledFuture<Void> {
    private static final VarHandle ACTION = Handles.field(MethodHandles.lookup(), "action", Runnable.class);

    final long deadline;
    // The thread that sets it to null either runs the timer or cancels it.
    private volatile @Nullable Runnable action;
    // Written under that heap's lock.
    @Nullable
    TimerHeap heap;

    // Racy: only a hint. Cleared with the action, so that a cancelled timer keeps no thread alive.
    private @Nullable Thread sleeper;

    /** An action that threads outside the scheduler may be waiting for, and so must hear of the scheduler's end. */
    public interface Owed extends Runnable {
        /** Called in place of {@link #run}, under the same rules. */
        void dropped();
    }

    public Timer(long deadline, Runnable action) {
        this.deadline = deadline;
        ACTION.set(this, action); // Published by the heap's lock.
    }

    /** Names the virtual thread that the action wakes. Comes before the timer joins a heap. */
    public void setSleeper(Thread virtual) {
        sleeper = virtual;
    }

    /** Returns null for a timer that is done. */
    @Nullable
    Thread sleeper() {
        return isDone() ? null : sleeper;
    }

    public long deadline() {
        return deadline;
    }

    /** Tells whether this call kept the timer from firing. The entry leaves its heap later. */
    public boolean cancel() {
        if (takeAction() == null) return false;
        TimerHeap home = heap;
        if (home != null) home.noteCancelled();
        return true;
    }

    @Nullable
    Runnable takeAction() {
        sleeper = null;
        return action == null ? null : (Runnable) ACTION.getAndSet(this, (Runnable) null);
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return cancel();
    }

    @Override
    public boolean isDone() {
        return action == null;
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return unit.convert(deadline - Clock.now(), TimeUnit.NANOSECONDS);
    }

    @Override
    public int compareTo(Delayed other) {
        return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }

    @Override
    public boolean isCancelled() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Void get() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Void get(long timeout, TimeUnit unit) {
        throw new UnsupportedOperationException();
    }
}
