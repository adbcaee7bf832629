package dev.treadle.internal.jdk;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Reads HotSpot's count of what a platform thread has allocated, which lags by its present allocation buffer. */
public final class Allocations {
    private static final @Nullable VarHandle ADDRESS;
    private static final long OFFSET;

    static {
        VarHandle address;
        long offset;
        try {
            address = JavaBase.lookupIn(Thread.class).findVarHandle(Thread.class, "eetop", long.class);
            offset = VmStructs.offset("Thread", "_allocated_bytes");
        } catch (Throwable misfit) {
            address = null;
            offset = -1;
        }
        ADDRESS = address;
        OFFSET = offset;
    }

    private Allocations() {}

    /** Returns the bytes, or -1 if this JVM does not tell or the thread has ended. */
    public static long of(Thread platform) {
        long thread = ADDRESS == null || OFFSET < 0 ? 0 : (long) ADDRESS.getVolatile(platform);
        return thread == 0 ? -1 : NativeMemory.getLong(thread + OFFSET);
    }
}
