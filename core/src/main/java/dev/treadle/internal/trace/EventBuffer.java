package dev.treadle.internal.trace;

import dev.treadle.internal.sched.Cause;
import dev.treadle.internal.sched.MachineCounters;
import org.jspecify.annotations.Nullable;

/** A chain of blocks with one writer at a time, which the recorder reads behind it. Writing takes no lock. */
final class EventBuffer implements Events, MachineCounters.Attachment {
    /** Bounds what one pass takes from a buffer, and so the size of a chunk. */
    private static final int BLOCKS_PER_PASS = 64;

    private final Journal journal;

    /** Null if threads share the buffer. */
    private final @Nullable Thread owner;

    private final Reader reader;

    // The writer only.
    private Block tail;
    private int written;
    private long lastTime;

    // What the tracer remembers of the M that writes here: the ids of the goroutine that it is about to queue as its
    // waker, and of the one that has blocked in its last turn.
    long waking;
    long blocked;

    /** The recorder's end, in an object of its own. */
    private static final class Reader {
        Block head;
        int index;

        Reader(Block head) {
            this.head = head;
        }
    }

    EventBuffer(Journal journal, @Nullable Thread owner) {
        this.journal = journal;
        this.owner = owner;
        this.tail = new Block();
        this.reader = new Reader(tail);
    }

    /** The writer only. Returns the time of its last event. */
    long lastTime() {
        return lastTime;
    }

    /** The writer only, once it has queued the goroutine. */
    void forget(long goroutine) {
        if (waking == goroutine) waking = 0;
        if (blocked == goroutine) blocked = 0;
    }

    boolean belongsTo(Journal wanted) {
        return journal.equals(wanted);
    }

    @Override
    public void add(EventKind kind, int scheduler, int processor, long subject, long other, String text, Cause cause) {
        if (written == Block.CAPACITY && !extend()) return;
        if (owner == null) tail.threads[written] = Thread.currentThread();
        // Distinct times keep a thread's events in order, however coarse the clock is.
        long time = Math.max(journal.now(), lastTime + 1);
        lastTime = time;
        tail.put(written, time, kind, scheduler, processor, subject, other, text, cause);
        written++;
    }

    private boolean extend() {
        Block fresh = journal.takeBlock();
        if (fresh == null) return false;
        tail.next = fresh;
        tail = fresh;
        written = 0;
        return true;
    }

    /** Recorder only. Returns the time up to which one pass should drain. */
    long horizon(long latest) {
        Block block = reader.head;
        for (int i = 0; i < BLOCKS_PER_PASS; i++) {
            block = block.next;
            if (block == null) return latest;
        }
        return block.size == 0 ? latest : Math.min(latest, block.time(0));
    }

    /** Recorder only. Moves the events up to that time, and tells whether the buffer is spent for good. */
    boolean drain(long horizon, ChunkWriter out) {
        boolean ended = owner != null && !owner.isAlive();
        while (true) {
            Block block = reader.head;
            int size = block.size;
            int index = reader.index;
            for (; index < size && block.time(index) <= horizon; index++) {
                block.copy(index, owner != null ? owner : takeThread(block, index), out);
            }
            reader.index = index;
            Block next = index == Block.CAPACITY ? block.next : null;
            if (next == null) return ended && index == size;
            reader.head = next;
            reader.index = 0;
            journal.recycle(block);
        }
    }

    @SuppressWarnings("NullAway") // A shared buffer gives each event one.
    private static Thread takeThread(Block block, int index) {
        Thread thread = block.threads[index];
        block.threads[index] = null;
        return thread;
    }
}
