package dev.treadle.internal.sysmon;

import dev.treadle.internal.jdk.Stacks.JvmLocks;
import dev.treadle.internal.os.ThreadProbe;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Whether one M should be suspended, which its scheduler decides, and whether it is, which the {@link Suspender} sees to.
 * No method waits. The scheduler makes its requests under one lock.
 */
public final class Suspension {
    static final int RUNNING = 0;
    static final int STOPPED = 1;
    /** Stopped, and not to be resumed until the {@link StackInspector} has read its stack. */
    static final int INSPECTED = 2;

    static final int RESUMING = 3;

    final Thread carrier;
    /** Used by the scout alone. */
    final ThreadProbe probe;
    /** Moves while the scheduler is able to ask for a resumption. */
    final AtomicInteger heartbeat;

    final AtomicInteger state = new AtomicInteger(RUNNING);
    final Mailbox.Entry toStop = new Mailbox.Entry(this);
    final Mailbox.Entry toResume = new Mailbox.Entry(this);
    final Mailbox.Entry toScout = new Mailbox.Entry(this);

    /** The goroutine that is not to run. */
    volatile @Nullable Thread wanted;

    volatile boolean refused;
    volatile @Nullable JvmLocks locks;

    /** Who was given the last request. Used under the scheduler's lock. */
    private @Nullable Suspender asked;

    // The suspender's own, while the M is stopped.
    long address;
    int lastBeat;
    int missedBeats;

    @Nullable
    Suspension older;

    @Nullable
    Suspension newer;

    public Suspension(Thread carrier, ThreadProbe probe, AtomicInteger heartbeat) {
        this.carrier = carrier;
        this.probe = probe;
        this.heartbeat = heartbeat;
    }

    /** Asks for the M to be stopped in this goroutine. Ask again after {@link #isRefused}. */
    public void requestStop(Thread goroutine, Suspender suspender) {
        asked = suspender;
        wanted = goroutine;
        refused = false;
        suspender.postStop(this);
    }

    /** Lets the M run, whatever has become of the request. */
    public void release() {
        Suspender suspender = asked;
        if (wanted == null || suspender == null) return;
        wanted = null;
        suspender.postResume(this);
    }

    /** Also true for the moment that a resumption takes. */
    public boolean isStopped() {
        return state.get() != RUNNING;
    }

    /** Tells whether it is stopped, with no resumption on its way. */
    public boolean staysStopped() {
        if (wanted == null) return false;
        int seen = state.get();
        return seen == STOPPED || seen == INSPECTED;
    }

    public boolean isRequested() {
        return wanted != null;
    }

    /** Tells whether the last request failed, or was undone, so that the M runs on. */
    public boolean isRefused() {
        return refused;
    }

    /** Returns which of the JVM's locks a stopped goroutine holds, or null until {@link #inspect} has found out. */
    public @Nullable JvmLocks locks() {
        return locks;
    }

    public void inspect(Suspender suspender) {
        suspender.scout.mailbox.post(toScout);
    }
}
