package dev.treadle.internal.jdk;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;

/** Binds functions of the C library. It asks in {@code java.base}'s name, so users need not enable native access. */
final class Libc {
    private Libc() {}

    static MethodHandle function(String name, FunctionDescriptor shape, Linker.Option... options) {
        try {
            Linker linker = Linker.nativeLinker();
            MethodType type = MethodType.methodType(
                    MethodHandle.class, MemorySegment.class, FunctionDescriptor.class, Linker.Option[].class);
            return (MethodHandle) JavaBase.lookup()
                    .findVirtual(Linker.class, "downcallHandle", type)
                    .invokeExact(linker, linker.defaultLookup().findOrThrow(name), shape, options);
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
