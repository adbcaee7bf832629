package dev.treadle.internal.trace;

import dev.treadle.internal.sched.Cause;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Turns the journal into chunks, and gives each to every recording that is on. Its monitor guards all of its state.
 * Goroutines and the recorder's thread take it; the scheduler never does.
 */
public final class Recorder {
    /** What a truncated file loses, and the steps in which a flight recorder forgets. */
    private static final int CHUNK_BYTES = 256 << 10;

    private static final long CHUNK_NANOS = 1_000_000_000;

    private final Source source;
    private final List<Sink> sinks = new ArrayList<>();
    private @Nullable Session session;

    /** The schedulers, as the recorder sees them. */
    public interface Source {
        /** Begins to fill the journal, and runs {@code recorder} on a platform thread. */
        void begin(Journal journal, Runnable recorder);

        void end();

        /** Describes the Ps, Ms and Gs as they are about now, at a recording's start or at its end. */
        void describe(Events out, boolean atEnd);
    }

    public Recorder(Source source) {
        this.source = source;
    }

    /** Begins a recording. One that keeps its beginning asks for a description of what is there already. */
    public synchronized void start(Sink sink, boolean describes) {
        try {
            Session running = session;
            if (running == null) {
                running = new Session();
                session = running;
                source.begin(running.journal, running);
            } else {
                running.cut();
            }
            sinks.add(sink);
            if (describes) for (byte[] chunk : running.describe(false)) send(sink, chunk, chunk.length, running.time);
        } catch (RuntimeException | Error e) {
            failAll(e);
            throw e;
        }
        endIfUnused();
    }

    /** Completes a recording, unless it has ended already. */
    public synchronized void complete(Sink sink) {
        try {
            for (byte[] chunk : ending(sink)) send(sink, chunk, chunk.length, Long.MAX_VALUE);
        } finally {
            abandon(sink);
        }
    }

    public synchronized void abandon(Sink sink) {
        sinks.remove(sink);
        endIfUnused();
    }

    /** Returns the chunks of a complete recording of what the ring holds, up to now. */
    public synchronized List<byte[]> save(RingSink ring) throws IOException {
        List<byte[]> ending = ending(ring);
        List<byte[]> chunks = ring.contents();
        if (ending.isEmpty()) throw new IllegalStateException("The flight recorder is closed");
        chunks.addAll(ending);
        return chunks;
    }

    /** As {@link #save}, but without the live goroutines, whose description may be larger than memory allows. */
    public synchronized List<byte[]> saveEvents(RingSink ring) throws IOException {
        try {
            if (session != null) session.cut();
        } catch (RuntimeException | Error e) {
            failAll(e);
        }
        return ring.contents();
    }

    private List<byte[]> ending(Sink sink) {
        try {
            return session != null && sinks.contains(sink) ? session.ending() : List.of();
        } catch (RuntimeException | Error e) {
            failAll(e);
            throw e;
        }
    }

    /** A chunk may be half written, so no recording can go on. Giving up first frees memory, in case that was short. */
    private void failAll(Throwable cause) {
        endSession();
        while (!sinks.isEmpty()) sinks.removeLast().fail(new IOException(cause));
    }

    private void send(Sink sink, byte[] chunk, int length, long time) {
        try {
            if (sinks.contains(sink)) sink.write(chunk, length, time);
        } catch (IOException e) {
            sinks.remove(sink);
            sink.fail(e);
        }
    }

    private void endIfUnused() {
        if (sinks.isEmpty()) endSession();
    }

    private void endSession() {
        if (session == null) return;
        session = null;
        source.end();
    }

    /** A stretch of time in which some recording is on. */
    private final class Session implements Runnable {
        final Journal journal = new Journal();
        private final Pauses pauses = new Pauses(journal);
        private final ChunkWriter out = new ChunkWriter(journal.now());

        /** Everything up to this time is in a chunk. */
        long time;

        Session() {
            out.begin(0);
        }

        @Override
        public void run() {
            journal.recorder = Thread.currentThread();
            for (boolean going = true; going; ) {
                long asleep = journal.now();
                long period = pauses.period(asleep);
                Thread.interrupted(); // It would end every park at once.
                LockSupport.parkNanos(period);
                going = step(asleep + period, journal.now());
            }
        }

        private boolean step(long due, long woken) {
            synchronized (Recorder.this) {
                if (!equals(session)) return false;
                try {
                    pauses.noteOversleep(due, woken, out);
                    drain();
                    if (time - out.startTime() >= CHUNK_NANOS) rotate();
                } catch (RuntimeException | Error e) {
                    failAll(e);
                }
                endIfUnused();
                return true;
            }
        }

        private void drain() {
            long now = journal.now();
            pauses.poll(out);
            do {
                time = journal.drain(now, out);
                if (out.size() >= CHUNK_BYTES) rotate();
            } while (time < now);
        }

        private void rotate() {
            Bytes chunk = out.end(time);
            for (Sink sink : List.copyOf(sinks)) send(sink, chunk.array, chunk.size, time);
            out.begin(time);
        }

        /** Sends out all that has happened. */
        void cut() {
            drain();
            rotate();
        }

        /** Describes first and cuts second, so that whatever is described has its creation in the events. */
        List<byte[]> ending() {
            cut();
            List<byte[]> chunks = describe(true);
            cut();
            out.event(time, EventKind.COMPLETE, 0, 0, "");
            chunks.add(takeChunk());
            return chunks;
        }

        /** Follows a cut. */
        List<byte[]> describe(boolean atEnd) {
            var description = new Description();
            source.describe(description, atEnd);
            description.chunks.add(takeChunk());
            return description.chunks;
        }

        private byte[] takeChunk() {
            Bytes chunk = out.end(time);
            byte[] copy = Arrays.copyOf(chunk.array, chunk.size);
            out.begin(time);
            return copy;
        }

        private final class Description implements Events {
            final List<byte[]> chunks = new ArrayList<>();

            @Override
            public void add(
                    EventKind kind, int scheduler, int processor, long subject, long other, String text, Cause cause) {
                out.event(time, Thread.currentThread(), kind, scheduler, processor, subject, other, text, cause);
                if (out.size() >= CHUNK_BYTES) chunks.add(takeChunk());
            }
        }
    }
}
