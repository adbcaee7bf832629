package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One M's counts and goroutine ids, and what diagnostics keep with it. Only that M writes the counts, so spawning shares no
 * cache line with other Ms.
 */
public final class MachineCounters extends Padded {
    /** As in Go, an M reserves this many ids at a time. */
    private static final int ID_BATCH = 16;

    private static final AtomicLong LAST_ID = new AtomicLong();
    private static final VarHandle STARTED = Handles.field(MethodHandles.lookup(), "started", long.class);
    private static final VarHandle FINISHED = Handles.field(MethodHandles.lookup(), "finished", long.class);
    private static final VarHandle STEALS = Handles.field(MethodHandles.lookup(), "steals", long.class);

    private volatile long started;
    private volatile long finished;
    private volatile long steals;
    /** When it last lost its P, by the {@link CoarseClock}. Written under the policy's lock. */
    int lostProcessorAt;

    /** The thread of the goroutine that is locked to it. */
    @Nullable
    Thread lockedThread;

    /** Written by whoever is about to preempt its goroutine, for the tracer, which clears it once that runs. */
    public volatile Cause preemptedFor = Cause.NONE;

    /** The tracer's, which clears it at a trace's end. */
    public @Nullable Attachment attachment;

    private long nextId;
    private long idLimit;

    /** What an observer keeps with each M. */
    public interface Attachment {}

    /** Returns an id for a goroutine that no M starts. Ids are unique across schedulers. */
    static long sharedId() {
        return LAST_ID.incrementAndGet();
    }

    long nextId() {
        if (nextId == idLimit) {
            idLimit = LAST_ID.addAndGet(ID_BATCH) + 1;
            nextId = idLimit - ID_BATCH;
        }
        return nextId++;
    }

    void countStart() {
        STARTED.setRelease(this, started + 1);
    }

    void countFinish() {
        FINISHED.setRelease(this, finished + 1);
    }

    void countSteal() {
        STEALS.setRelease(this, steals + 1);
    }

    void add(MachineCounters other) {
        STARTED.setRelease(this, started + other.started);
        FINISHED.setRelease(this, finished + other.finished);
        STEALS.setRelease(this, steals + other.steals);
    }

    long started() {
        return started;
    }

    long finished() {
        return finished;
    }

    long steals() {
        return steals;
    }
}
