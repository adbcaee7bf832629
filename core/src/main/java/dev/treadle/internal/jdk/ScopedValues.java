package dev.treadle.internal.jdk;

import java.lang.invoke.VarHandle;

/** Hands a thread's {@link ScopedValue} bindings to a new thread, as the JDK does for a structured task. */
public final class ScopedValues {
    /** What the field holds in a thread that has never had a binding. */
    private static final Object NONE = Thread.class;

    private static final VarHandle BINDINGS =
            PrivateField.of("java.lang.Thread", "scopedValueBindings").handle();

    private ScopedValues() {}

    /** Gives a thread that has not started the caller's bindings. They never change, so the two can share them. */
    @SuppressWarnings("ReferenceEquality")
    public static void passTo(Thread unstarted) {
        Object bindings = (Object) BINDINGS.get(Thread.currentThread());
        if (bindings == null) {
            // The JVM clears the field on a stack overflow, and any look-up restores it.
            var _ = ScopedValue.newInstance().isBound();
            bindings = (Object) BINDINGS.get(Thread.currentThread());
        }
        if (bindings != NONE) BINDINGS.set(unstarted, bindings);
    }

    /** For a thread that is about to end, so that whoever keeps the thread does not keep the values. */
    public static void drop() {
        BINDINGS.set(Thread.currentThread(), NONE);
    }
}
