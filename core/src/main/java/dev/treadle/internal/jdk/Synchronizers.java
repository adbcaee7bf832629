package dev.treadle.internal.jdk;

import java.lang.ref.Reference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import org.jspecify.annotations.Nullable;

/** Who holds or owes the thing that a thread is parked on, where the JDK keeps that private. No method takes a lock. */
public final class Synchronizers {
    private static final String READ_WRITE = "java.util.concurrent.locks.ReentrantReadWriteLock$Sync";
    private static final String LOCALS = "java.lang.ThreadLocal$ThreadLocalMap";

    private static final PrivateField FIRST_READER = PrivateField.of(READ_WRITE, "firstReader");
    private static final PrivateField READ_HOLDS = PrivateField.of(READ_WRITE, "readHolds");
    private static final PrivateField HOLD_COUNT = PrivateField.of(READ_WRITE + "$HoldCounter", "count");
    private static final PrivateField THREAD_LOCALS = PrivateField.of("java.lang.Thread", "threadLocals");
    private static final PrivateField LOCALS_TABLE = PrivateField.of(LOCALS, "table");
    private static final PrivateField LOCAL_VALUE = PrivateField.of(LOCALS + "$Entry", "value");
    private static final PrivateField TERMINATION = PrivateField.of("java.lang.VirtualThread", "termination");
    private static final PrivateField LATCH_SYNC = PrivateField.of("java.util.concurrent.CountDownLatch", "sync");
    private static final PrivateField RUNNER = PrivateField.of("java.util.concurrent.FutureTask", "runner");

    private Synchronizers() {}

    public static boolean isReadWriteLock(@Nullable Object blocker) {
        return FIRST_READER.owner().isInstance(blocker);
    }

    /** Returns the one reader that the lock itself records, which may have ended. */
    public static @Nullable Thread firstReader(Object lock) {
        return FIRST_READER.read(lock, Thread.class);
    }

    /** Tells whether a thread is one of the other readers, which count their holds in a thread-local. */
    @SuppressWarnings("ReferenceEquality")
    public static boolean isLaterReader(Object lock, Thread thread) {
        Object[] table = LOCALS_TABLE.read(THREAD_LOCALS.read(thread, Object.class), Object[].class);
        if (table == null) return false;
        Object key = READ_HOLDS.read(lock, Object.class);
        for (Object entry : table) {
            if (!(entry instanceof Reference<?> local) || local.get() != key) continue;
            Integer holds = HOLD_COUNT.read(LOCAL_VALUE.read(entry, Object.class), Integer.class);
            return holds != null && holds > 0;
        }
        return false;
    }

    /** Tells whether it is the blocker of a {@code CountDownLatch}. */
    public static boolean isLatch(@Nullable Object blocker) {
        return LATCH_SYNC.handle().varType().isInstance(blocker);
    }

    /** Returns the blocker of those who join a virtual thread, or null if nobody has. */
    public static @Nullable AbstractQueuedSynchronizer joinBlocker(Thread virtual) {
        return LATCH_SYNC.read(TERMINATION.read(virtual, CountDownLatch.class), AbstractQueuedSynchronizer.class);
    }

    /** Returns the thread that runs a {@code FutureTask}. */
    public static @Nullable Thread runnerOf(Object future) {
        return RUNNER.read(future, Thread.class);
    }
}
