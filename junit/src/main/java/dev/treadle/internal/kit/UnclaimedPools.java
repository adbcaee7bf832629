package dev.treadle.internal.kit;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Executor;

/**
 * Pools without a thread, which go to whoever uses them next: those that a test's constructor has made before there was
 * a bubble, and those that a bubble has left open.
 */
public final class UnclaimedPools {
    private static final ScopedValue<Boolean> CONSTRUCTING = ScopedValue.newInstance();
    private static final Set<Executor> POOLS =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private UnclaimedPools() {}

    /** Calls a test's constructor, and keeps the pools that it makes for the first bubble that uses them. */
    public static <T, X extends Throwable> T collectFrom(ScopedValue.CallableOp<T, X> constructor) throws X {
        return ScopedValue.where(CONSTRUCTING, true).call(constructor);
    }

    /** Tells whether the pool was unclaimed until now. */
    public static boolean claim(Executor pool) {
        return POOLS.remove(pool);
    }

    public static void add(Executor pool) {
        POOLS.add(pool);
    }

    /** Takes any pool that is created outside a bubble. */
    static void created(Executor pool) {
        if (CONSTRUCTING.isBound() && Callers.isTest()) add(pool);
    }
}
