package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.sched.Cause;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A run of one {@link EventBuffer}'s events, not yet encoded. */
final class Block {
    /** Each M keeps one, and there may be thousands of Ms. */
    static final int CAPACITY = 128;

    static final int BYTES = CAPACITY * (4 * Long.BYTES + 3 * Integer.BYTES);

    /** A cause is stored above the P's id. */
    private static final int CAUSE_SHIFT = 24;

    private static final VarHandle SIZE = Handles.field(MethodHandles.lookup(), "size", int.class);

    private final long[] numbers = new long[4 * CAPACITY];
    private final EventKind[] kinds = new EventKind[CAPACITY];
    private final String[] texts = new String[CAPACITY];

    /** Only a buffer that threads share fills this. */
    final @Nullable Thread[] threads = new Thread[CAPACITY];

    // Written by the buffer's writer, and reset by the recorder once the writer has moved on.
    volatile int size;
    volatile @Nullable Block next;

    @SuppressWarnings("ReferenceEquality") // A recycled block often has the same value, and a store costs a barrier.
    void put(
            int index,
            long time,
            EventKind kind,
            int scheduler,
            int processor,
            long subject,
            long other,
            String text,
            Cause cause) {
        numbers[4 * index] = time;
        numbers[4 * index + 1] = (long) scheduler << 32 | cause.code() << CAUSE_SHIFT | processor;
        numbers[4 * index + 2] = subject;
        numbers[4 * index + 3] = other;
        if (kinds[index] != kind) kinds[index] = kind;
        if (texts[index] != text) texts[index] = text;
        SIZE.setRelease(this, index + 1); // The recorder, which reads this size, also sees the event.
    }

    long time(int index) {
        return numbers[4 * index];
    }

    void copy(int index, Thread thread, ChunkWriter out) {
        int at = 4 * index;
        long place = numbers[at + 1];
        out.event(
                numbers[at],
                thread,
                kinds[index],
                (int) (place >>> 32),
                (int) place & ((1 << CAUSE_SHIFT) - 1),
                numbers[at + 2],
                numbers[at + 3],
                texts[index],
                Cause.of((int) place >>> CAUSE_SHIFT));
    }
}
