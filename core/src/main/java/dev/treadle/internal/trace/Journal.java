package dev.treadle.internal.trace;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import dev.treadle.internal.sched.Cause;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The events that the recorder has not yet taken, in bounded memory. Writers never wait for it: past the bound they
 * count what they drop.
 *
 * <p><b>Order.</b> A thread adds its event before it lets go of a G or a P, and after it has taken one. So a cause has an
 * earlier time than its effect, and was visible by then. The recorder reads the clock first, and then takes from each
 * buffer only the events up to that time. What it has taken therefore never holds an effect without its cause.
 */
public final class Journal implements Events {
    /** About a tenth of a second of the busiest program on two Ps. */
    private static final long MOST_BYTES = 96 << 20;

    private static final int HEAP_SHARE = 16;

    /** The backlog at which the recorder is woken early: about 3 ms of the busiest program. */
    private static final int WAKING_BLOCKS = 256;

    /** Set once, as that thread starts. */
    volatile @Nullable Thread recorder;

    private final long origin = System.nanoTime();
    private final long mostBlocks = Math.min(MOST_BYTES, Runtime.getRuntime().maxMemory() / HEAP_SHARE) / Block.BYTES;
    private final long wakingBlocks = Math.clamp(mostBlocks / 4, 1, WAKING_BLOCKS);
    private final Queue<EventBuffer> joining = new ConcurrentLinkedQueue<>();
    private final SpinLock sharing = new SpinLock();
    private final SpinLock lock = new SpinLock();

    /** Its writers take {@link #sharing}. */
    private final EventBuffer shared = new EventBuffer(this, null);

    // Recorder only.
    private final List<EventBuffer> buffers = new ArrayList<>(List.of(shared));

    @GuardedBy("lock")
    private @Nullable Block spare;

    @GuardedBy("lock")
    private int blocksTaken;

    @GuardedBy("lock")
    private long lost;

    @GuardedBy("lock")
    private long lostFrom = -1;

    @GuardedBy("lock")
    private long lostUntil;

    /** Returns the nanoseconds since this journal began. */
    long now() {
        return System.nanoTime() - origin;
    }

    long origin() {
        return origin;
    }

    /** Returns a buffer for one platform thread, or null if there is no memory for one. */
    @Nullable
    EventBuffer newBuffer(Thread owner) {
        try {
            var buffer = new EventBuffer(this, owner);
            joining.add(buffer);
            return buffer;
        } catch (OutOfMemoryError e) {
            return null;
        }
    }

    /** Adds an event of a thread that has no buffer. */
    @Override
    public void add(EventKind kind, int scheduler, int processor, long subject, long other, String text, Cause cause) {
        sharing.lock();
        try {
            shared.add(kind, scheduler, processor, subject, other, text, cause);
        } finally {
            sharing.unlock();
        }
    }

    /** Returns an empty block, or null after counting the caller's event as lost. */
    @Nullable
    Block takeBlock() {
        Block block;
        boolean allowed;
        boolean wakes;
        lock.lock();
        try {
            block = spare;
            allowed = blocksTaken < mostBlocks;
            if (allowed) blocksTaken++;
            if (allowed && block != null) spare = block.next;
            wakes = allowed && blocksTaken % wakingBlocks == 0;
        } finally {
            lock.unlock();
        }
        if (wakes) LockSupport.unpark(recorder);
        if (!allowed) return lose(0);
        try {
            if (block == null) return new Block();
            block.next = null;
            return block;
        } catch (OutOfMemoryError e) {
            return lose(1);
        }
    }

    private @Nullable Block lose(int blocksReturned) {
        lock.lock();
        try {
            blocksTaken -= blocksReturned;
            lost++;
            lostUntil = now();
            if (lostFrom < 0) lostFrom = lostUntil;
        } finally {
            lock.unlock();
        }
        return null;
    }

    void recycle(Block block) {
        block.size = 0;
        lock.lock();
        try {
            block.next = spare;
            spare = block;
            blocksTaken--;
        } finally {
            lock.unlock();
        }
    }

    /** Recorder only. Moves a bounded share of the events up to {@code latest}, and returns the time that it reached. */
    long drain(long latest, ChunkWriter out) {
        for (EventBuffer buffer = joining.poll(); buffer != null; buffer = joining.poll()) buffers.add(buffer);
        long horizon = latest;
        for (EventBuffer buffer : buffers) horizon = buffer.horizon(horizon);
        int kept = 0;
        for (EventBuffer buffer : buffers) {
            if (!buffer.drain(horizon, out)) buffers.set(kept++, buffer);
        }
        buffers.subList(kept, buffers.size()).clear();
        reportLoss(horizon, out);
        return horizon;
    }

    /** Each chunk that a loss reaches into says so, since a flight recorder may keep only the later ones. */
    private void reportLoss(long horizon, ChunkWriter out) {
        long from;
        long until;
        long count;
        lock.lock();
        try {
            if (lostFrom < 0 || lostFrom > horizon) return;
            from = lostFrom;
            until = Math.min(lostUntil, horizon);
            count = lost;
            lost = 0;
            lostFrom = lostUntil > horizon ? horizon : -1;
        } finally {
            lock.unlock();
        }
        out.event(from, EventKind.LOST, until - from, count, "");
    }
}
