package dev.treadle.internal.jdk;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;

/** Links native functions in {@code java.base}'s name, so that users need not enable native access. */
public final class Downcalls {
    private Downcalls() {}

    public static MethodHandle link(MemorySegment function, FunctionDescriptor shape, Linker.Option... options) {
        try {
            MethodType type = MethodType.methodType(
                    MethodHandle.class, MemorySegment.class, FunctionDescriptor.class, Linker.Option[].class);
            return (MethodHandle) JavaBase.lookup()
                    .findVirtual(Linker.class, "downcallHandle", type)
                    .invokeExact(Linker.nativeLinker(), function, shape, options);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Binds any function of this shape. The handle takes the function's address first. */
    static MethodHandle indirect(FunctionDescriptor shape) {
        try {
            MethodType type =
                    MethodType.methodType(MethodHandle.class, FunctionDescriptor.class, Linker.Option[].class);
            return (MethodHandle) JavaBase.lookup()
                    .findVirtual(Linker.class, "downcallHandle", type)
                    .invokeExact(Linker.nativeLinker(), shape, new Linker.Option[0]);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }
}
