package dev.treadle.internal.jdk;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A field of one of {@code java.base}'s classes, which the diagnostics read without its lock. */
record PrivateField(Class<?> owner, VarHandle handle) {
    static PrivateField of(String className, String name) {
        try {
            Class<?> owner = JavaBase.load(className);
            return new PrivateField(owner, JavaBase.lookupIn(owner).unreflectVarHandle(owner.getDeclaredField(name)));
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Returns null also if the holder is null, or has no such field, so that reads can be chained. */
    <T> @Nullable T read(@Nullable Object holder, Class<T> type) {
        Object value = owner.isInstance(holder) ? handle.getVolatile(holder) : null;
        return type.isInstance(value) ? type.cast(value) : null;
    }
}
