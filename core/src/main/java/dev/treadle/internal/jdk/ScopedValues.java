package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Hands a thread's {@link ScopedValue} bindings to a new thread, as the JDK does for a structured task. It is initialized with
 * the first scheduler, since running out of memory in that would leave it unusable.
 */
public final class ScopedValues {
    /** What the field holds in a thread that has never had a binding. */
    private static final Object NONE = Thread.class;

    private static final VarHandle BINDINGS;

    /** Null until bindings are first passed on, so that other programs do not pay for it as they start. */
    private static volatile @Nullable MethodHandle setCache;

    static {
        try {
            BINDINGS = JavaBase.lookupIn(Thread.class).findVarHandle(Thread.class, "scopedValueBindings", Object.class);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    private ScopedValues() {}

    /** Gives a thread that has not started the caller's bindings. They never change, so the two can share them. */
    @SuppressWarnings("ReferenceEquality")
    public static void passTo(Thread unstarted) {
        Object bindings = bindingsOf(Thread.currentThread());
        if (bindings == NONE) return;
        if (bindings == null) {
            // The JVM clears the field on a stack overflow, and any look-up restores it.
            var _ = ScopedValue.newInstance().isBound();
            bindings = bindingsOf(Thread.currentThread());
        }
        if (setCache == null) setCache = findSetCache();
        BINDINGS.set(unstarted, bindings);
    }

    /** For a thread that is about to end, so that whoever keeps the thread does not keep the values. */
    @SuppressWarnings("ReferenceEquality")
    public static void drop() {
        MethodHandle clears = setCache;
        if (clears == null || bindingsOf(Thread.currentThread()) == NONE) return;
        try {
            BINDINGS.set(Thread.currentThread(), NONE);
            clears.invokeExact((Object[]) null);
        } catch (OutOfMemoryError e) {
            // Linking a call needs memory. The values stay, and the thread must still wake its waiter.
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private static @Nullable Object bindingsOf(Thread thread) {
        return (Object) BINDINGS.get(thread);
    }

    private static MethodHandle findSetCache() {
        try {
            return JavaBase.lookupIn(Thread.class)
                    .findStatic(Thread.class, "setScopedValueCache", methodType(void.class, Object[].class));
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }
}
