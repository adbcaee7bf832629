package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;

/** What a running virtual thread can learn about its own stack. */
public final class OwnStack {
    private static final MethodHandle NEWEST_CHUNK;
    private static final VarHandle PARENT;
    private static final VarHandle TOP;
    private static final VarHandle BOTTOM;

    static {
        try {
            Class<?> thread = JavaBase.load("java.lang.VirtualThread");
            Class<?> continuation = JavaBase.load("jdk.internal.vm.Continuation");
            Class<?> chunk = JavaBase.load("jdk.internal.vm.StackChunk");
            NEWEST_CHUNK = MethodHandles.filterReturnValue(
                            JavaBase.lookupIn(thread).findGetter(thread, "cont", continuation),
                            JavaBase.lookupIn(continuation).findGetter(continuation, "tail", chunk))
                    .asType(methodType(Object.class, Thread.class));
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
        try {
            long words = 0;
            Object chunk = NEWEST_CHUNK.invokeExact(Thread.currentThread());
            for (; chunk != null; chunk = PARENT.get(chunk)) words += (int) BOTTOM.get(chunk) - (int) TOP.get(chunk);
            return words * Long.BYTES;
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
