package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.JdkUnsafe.CALLS;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Brings what resuming a virtual thread reads into the cache. That is a chain of six objects, and the fences between them
 * make the processor wait for each in turn. Read beforehand, the chains of several threads load side by side.
 */
public final class Prefetch {
    private static final int LINE_BYTES = 64;
    private static final int MOST_FRAME_BYTES = 6 * LINE_BYTES;

    private static final boolean FITS = misfit() == null;

    private Prefetch() {}

    /** Returns a number that means nothing. The caller must store it, or the compiler would drop the reads. */
    public static int thread(Thread virtual) {
        return FITS ? Chain.read(virtual) : 0;
    }

    /** Returns why this JVM gets no prefetching, or null. */
    public static @Nullable Throwable misfit() {
        try {
            var _ = Chain.CHUNK;
            return null;
        } catch (LinkageError e) {
            return e;
        }
    }

    private static final class Chain {
        private static final VarHandle CONTINUATION;
        private static final VarHandle INTERRUPT_LOCK;
        private static final VarHandle CHUNK;
        private static final VarHandle CHUNK_WORDS;

        static {
            try {
                Class<?> thread = JavaBase.load("java.lang.VirtualThread");
                Class<?> continuation = JavaBase.load("jdk.internal.vm.Continuation");
                Class<?> chunk = JavaBase.load("jdk.internal.vm.StackChunk");
                CONTINUATION = JavaBase.lookupIn(thread).findVarHandle(thread, "cont", continuation);
                INTERRUPT_LOCK =
                        JavaBase.lookupIn(Thread.class).findVarHandle(Thread.class, "interruptLock", Object.class);
                CHUNK = JavaBase.lookupIn(continuation).findVarHandle(continuation, "tail", chunk);
                CHUNK_WORDS = JavaBase.lookupIn(chunk).findVarHandle(chunk, "size", int.class);
            } catch (Throwable e) {
                throw JavaBase.mismatch(e);
            }
        }

        static int read(Thread virtual) {
            int sum = VirtualThreads.state(virtual)
                    + CALLS.getInt(VirtualThreads.executorOf(virtual), 0)
                    + CALLS.getInt(INTERRUPT_LOCK.get(virtual), 0);
            Object chunk = CHUNK.get(CONTINUATION.get(virtual));
            if (chunk == null) return sum;
            // A chunk is its fields and then this many bytes, so no read passes its end.
            long bytes = (long) (int) CHUNK_WORDS.get(chunk) * Long.BYTES;
            if (bytes <= 0) return sum; // The thread has resumed, and is making a new chunk.
            for (int at = LINE_BYTES; at <= MOST_FRAME_BYTES; at += LINE_BYTES)
                sum += CALLS.getInt(chunk, Math.min(at, bytes));
            return sum;
        }
    }
}
