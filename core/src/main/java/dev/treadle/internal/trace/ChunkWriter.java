package dev.treadle.internal.trace;

import dev.treadle.internal.sched.Cause;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Encodes events as JFR chunks, each of which is a whole JFR file. The JDK's own recorder is not used, because it aborts
 * the JVM when the disk under its repository fills.
 */
final class ChunkWriter {
    /** In characters. A longer name is cut. */
    static final int LONGEST_TEXT = 200;

    private static final int HEADER_BYTES = 68;
    private static final int MAGIC = 0x464C5200; // "FLR".
    private static final int JFR_VERSION = 0x0002_0001;
    private static final int COMPRESSED_NUMBERS = 1;
    private static final int CHECKPOINT = 1;
    private static final byte EMPTY_STRING = 1;
    private static final byte POOLED_STRING = 2;
    private static final int LONGEST_EVENT = 90;
    private static final int MOST_KEYS = 4096;

    private final long epochNanos;
    private final long pid = ProcessHandle.current().pid();
    private final Bytes metadata = Metadata.encode();
    private final Bytes out = new Bytes();
    private final Map<String, Pooled> known = new HashMap<>();
    private final List<Pooled> texts = new ArrayList<>();
    private final Map<Long, Thread> threads = new HashMap<>();
    private @Nullable Thread lastThread;
    private long lastKey;
    private long chunk;
    private long startTime;

    /** Readers carry keys over from chunk to chunk, so a key never gets a second meaning. */
    private static final class Pooled {
        final String text;
        final long key;
        long chunk;

        Pooled(String text, long key) {
            this.text = text;
            this.key = key;
        }
    }

    ChunkWriter(long now) {
        epochNanos = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - now;
    }

    int size() {
        return out.size;
    }

    long startTime() {
        return startTime;
    }

    void begin(long time) {
        chunk++;
        startTime = time;
        out.size = HEADER_BYTES;
        texts.clear();
        threads.clear();
        lastThread = null;
        if (known.size() > MOST_KEYS) known.clear();
        key(""); // A pool may not be empty.
        event(time, EventKind.CHUNK, EventKind.VERSION, pid, "");
    }

    /** Adds an event that the recorder itself makes about the recording. */
    void event(long time, EventKind kind, long subject, long other, String text) {
        event(time, Thread.currentThread(), kind, 0, 0, subject, other, text, Cause.NONE);
    }

    void event(
            long time,
            Thread thread,
            EventKind kind,
            int scheduler,
            int processor,
            long subject,
            long other,
            String text,
            Cause cause) {
        if (!thread.equals(lastThread)) {
            threads.put(thread.threadId(), thread);
            lastThread = thread;
        }
        out.reserve(LONGEST_EVENT);
        byte[] array = out.array;
        int start = out.size;
        array[start + 1] = (byte) kind.typeId();
        int at = Bytes.putNumber(array, start + 2, time);
        if (kind.lasts) at = Bytes.putNumber(array, at, subject);
        at = Bytes.putNumber(array, at, thread.threadId());
        if (kind.scheduler != null) at = Bytes.putNumber(array, at, scheduler);
        if (kind.processor != null) at = Bytes.putNumber(array, at, processor);
        if (kind.subject != null && !kind.lasts) at = Bytes.putNumber(array, at, subject);
        if (kind.other != null) at = Bytes.putNumber(array, at, other);
        if (kind.text != null) at = putText(array, at, text);
        if (kind.hasCause()) at = putText(array, at, cause.label());
        array[start] = (byte) (at - start);
        out.size = at;
    }

    private int putText(byte[] array, int at, String text) {
        array[at] = text.isEmpty() ? EMPTY_STRING : POOLED_STRING;
        return text.isEmpty() ? at + 1 : Bytes.putNumber(array, at + 1, key(text));
    }

    private long key(String text) {
        Pooled pooled = known.get(text);
        if (pooled == null) {
            pooled = new Pooled(text, ++lastKey);
            known.put(text, pooled);
        }
        if (pooled.chunk != chunk) {
            pooled.chunk = chunk;
            texts.add(pooled);
        }
        return pooled.key;
    }

    /** Completes the chunk, which stays valid until the next one begins. */
    Bytes end(long time) {
        int pools = out.beginEvent();
        // Its type, time and duration, the way to an earlier one, its flags, and the number of pools.
        out.number(CHECKPOINT).number(time).number(0).number(0).number(0).number(2);
        out.number(Metadata.STRING).number(texts.size());
        for (Pooled pooled : texts) out.number(pooled.key).string(cut(pooled.text));
        out.number(Metadata.THREAD).number(threads.size());
        for (Thread thread : threads.values()) {
            String name = cut(thread.getName());
            out.number(thread.threadId()).string(name).number(0).string(name).number(thread.threadId());
            out.number(0).number(thread.isVirtual() ? 1 : 0);
        }
        out.endEvent(pools);
        int types = out.size;
        out.append(metadata.array, metadata.size);
        ByteBuffer.wrap(out.array)
                .putInt(MAGIC)
                .putInt(JFR_VERSION)
                .putLong(out.size)
                .putLong(pools)
                .putLong(types)
                .putLong(epochNanos + startTime)
                .putLong(time - startTime)
                .putLong(startTime)
                .putLong(1_000_000_000) // Ticks are nanoseconds.
                .putInt(COMPRESSED_NUMBERS);
        return out;
    }

    private static String cut(String text) {
        return text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT);
    }
}
