package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Hands a thread's {@link ScopedValue} bindings to a new thread, as the JDK does for a structured task. */
public final class ScopedValues {
    /** What the field holds in a thread that has never had a binding. */
    private static final Object NONE = Thread.class;

    private static final VarHandle BINDINGS;
    private static final MethodHandle SET_CACHE;

    static {
        try {
            Lookup lookup = JavaBase.lookupIn(Thread.class);
            BINDINGS = lookup.findVarHandle(Thread.class, "scopedValueBindings", Object.class);
            SET_CACHE = lookup.findStatic(Thread.class, "setScopedValueCache", methodType(void.class, Object[].class));
            Handles.compileNow(SET_CACHE);
            // Link every call now: a goroutine that ends on a full heap makes them before it wakes its waiter.
            Thread current = Thread.currentThread();
            bind(current, bindingsOf(current));
            clearCache();
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    private ScopedValues() {}

    /** Gives a thread that has not started the caller's bindings. They never change, so the two can share them. */
    @SuppressWarnings("ReferenceEquality")
    public static void passTo(Thread unstarted) {
        Object bindings = bindingsOf(Thread.currentThread());
        if (bindings == null) {
            // The JVM clears the field on a stack overflow, and any look-up restores it.
            var _ = ScopedValue.newInstance().isBound();
            bindings = bindingsOf(Thread.currentThread());
        }
        if (bindings != NONE) bind(unstarted, bindings);
    }

    /** For a thread that is about to end, so that whoever keeps the thread does not keep the values. */
    @SuppressWarnings("ReferenceEquality")
    public static void drop() {
        Thread current = Thread.currentThread();
        if (bindingsOf(current) == NONE) return;
        bind(current, NONE);
        clearCache();
    }

    private static @Nullable Object bindingsOf(Thread thread) {
        return (Object) BINDINGS.get(thread);
    }

    private static void bind(Thread thread, @Nullable Object bindings) {
        BINDINGS.set(thread, bindings);
    }

    private static void clearCache() {
        try {
            SET_CACHE.invokeExact((Object[]) null);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
