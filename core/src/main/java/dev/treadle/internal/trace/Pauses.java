package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.GcPauseCounter;
import java.util.List;

/** Records when the world stood still: for a collector, or because the whole process did. */
final class Pauses {
    /** Far more than a loaded machine makes a sleeper late. */
    private static final long STALL_NANOS = 200_000_000;

    // Each round costs a server on one core some 50 µs, so they are frequent only while collections are.
    private static final long SLOW_NANOS = 50_000_000;
    private static final long QUICK_NANOS = 10_000_000;
    private static final long ALERT_NANOS = 200_000_000;

    private final Journal journal;
    private final List<GcPauseCounter> collectors = GcPauseCounter.all();
    private final long[] seen = new long[collectors.size()];
    private volatile long lastSeenAt;

    Pauses(Journal journal) {
        this.journal = journal;
        for (int i = 0; i < seen.length; i++)
            seen[i] = collectors.get(i).lastPause().number();
    }

    /** Returns the time until the next {@link #poll}. */
    long period(long now) {
        return now - lastSeenAt < ALERT_NANOS ? QUICK_NANOS : SLOW_NANOS;
    }

    /** The JVM keeps only each collector's last pause, so others since the previous call are counted, not placed. */
    void poll(ChunkWriter out) {
        for (int i = 0; i < seen.length; i++) {
            GcPauseCounter collector = collectors.get(i);
            GcPauseCounter.Pause pause = collector.lastPause();
            if (pause.number() == seen[i] || pause.end() - pause.start() < 0) continue;
            long start = Math.max(pause.start() - journal.origin(), 0);
            long unplaced = pause.number() - seen[i] - 1;
            seen[i] = pause.number();
            lastSeenAt = start;
            out.event(start, EventKind.PAUSE, pause.end() - pause.start(), unplaced, collector.name());
        }
    }

    void noteOversleep(long due, long woken, ChunkWriter out) {
        if (woken - due >= STALL_NANOS) out.event(due, EventKind.PAUSE, woken - due, 0, EventTexts.STALL);
    }
}
