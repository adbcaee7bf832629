package dev.treadle.internal.jdk;

import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;

/** What a running virtual thread can learn about its own stack. */
public final class OwnStack {
    private static final VarHandle CONTINUATION;
    private static final VarHandle NEWEST_CHUNK;
    private static final VarHandle PARENT;
    private static final VarHandle TOP;
    private static final VarHandle BOTTOM;

    static {
        try {
            Class<?> thread = JavaBase.load("java.lang.VirtualThread");
            Class<?> continuation = JavaBase.load("jdk.internal.vm.Continuation");
            Class<?> chunk = JavaBase.load("jdk.internal.vm.StackChunk");
            CONTINUATION = JavaBase.lookupIn(thread).findVarHandle(thread, "cont", continuation);
            NEWEST_CHUNK = JavaBase.lookupIn(continuation).findVarHandle(continuation, "tail", chunk);
            Lookup inChunk = JavaBase.lookupIn(chunk);
            PARENT = inChunk.findVarHandle(chunk, "parent", chunk);
            TOP = inChunk.findVarHandle(chunk, "sp", int.class);
            BOTTOM = inChunk.findVarHandle(chunk, "bottom", int.class);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    private OwnStack() {}

    /** Returns the size of the frames that earlier unmounts moved to the heap, and that are still there. */
    public static long bytesOnHeap() {
        long words = 0;
        Object chunk = NEWEST_CHUNK.get(CONTINUATION.get(Thread.currentThread()));
        for (; chunk != null; chunk = PARENT.get(chunk)) words += (int) BOTTOM.get(chunk) - (int) TOP.get(chunk);
        return words * Long.BYTES;
    }
}
