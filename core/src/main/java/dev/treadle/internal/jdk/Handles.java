package dev.treadle.internal.jdk;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;

/** Looks up {@link VarHandle}s, and precompiles {@link MethodHandle}s so that later calls do not allocate. */
public final class Handles {
    private Handles() {}

    public static VarHandle field(Lookup owner, String name, Class<?> type) {
        try {
            return owner.findVarHandle(owner.lookupClass(), name, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }

    /**
     * For handles that are called where nothing may fail. Outside C2's code, the JDK generates a class for each handle at its
     * 128th call, which needs memory. This does that now.
     */
    public static void compileNow(MethodHandle... handles) {
        try {
            MethodHandle customize =
                    JavaBase.lookup().unreflect(JavaBase.accessible(MethodHandle.class.getDeclaredMethod("customize")));
            for (MethodHandle handle : handles) customize.invokeExact(handle);
        } catch (ReflectiveOperationException e) {
            // This JDK has no such step.
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
