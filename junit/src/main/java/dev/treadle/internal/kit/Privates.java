package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.JavaBase;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;

/** Finds private members of {@code java.base}. */
final class Privates {
    private Privates() {}

    static VarHandle field(String className, String name) {
        try {
            Class<?> type = JavaBase.load(className);
            return JavaBase.lookupIn(type).unreflectVarHandle(type.getDeclaredField(name));
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    static MethodHandle method(String className, String name, Class<?>... parameters) {
        try {
            Class<?> type = JavaBase.load(className);
            return JavaBase.lookupIn(type).unreflect(type.getDeclaredMethod(name, parameters));
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Calls a method that declares no checked exception, for its effect. */
    static void call(MethodHandle method, Object... arguments) {
        try {
            method.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
