package dev.treadle.internal.os;

import dev.treadle.internal.jdk.Downcalls;
import dev.treadle.internal.jdk.JavaBase;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;

/** Binds functions of the C library. */
final class Libc {
    private Libc() {}

    static MethodHandle function(String name, FunctionDescriptor shape, Linker.Option... options) {
        try {
            return Downcalls.link(Linker.nativeLinker().defaultLookup().findOrThrow(name), shape, options);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }
}
