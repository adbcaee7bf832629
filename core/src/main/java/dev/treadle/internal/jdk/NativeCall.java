package dev.treadle.internal.jdk;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Calls any C function of up to six integers or pointers. Linking a downcall takes tens of milliseconds, so sysmon's and the
 * suspender's calls share this one: C ignores the arguments that it does not expect. A narrower result needs a cast.
 */
public final class NativeCall {
    private static final MethodHandle CALL = Downcalls.indirect(
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    // The JDK compiles a downcall anew as it gets warm. While one thread does that, each call on any other runs a
    // native method, which ends that thread's JNI references. So it happens here, before any other thread can call.
    static {
        MemorySegment harmless = inLibc("getpid");
        for (int i = 0; i < ThreadControl.WARM_UP_CALLS; i++) call(harmless, 0, 0, 0, 0, 0, 0);
    }

    private NativeCall() {}

    public static MemorySegment inLibc(String name) {
        // Without the lookup's scope, which each call would acquire.
        return MemorySegment.ofAddress(
                Linker.nativeLinker().defaultLookup().findOrThrow(name).address());
    }

    /** Throws {@link UnsupportedOperationException} where the JVM's symbols cannot be had. */
    static MemorySegment inJvm(String name) {
        try {
            long address = VmStructs.symbol(name);
            if (address == 0) throw new UnsupportedOperationException("this system does not show " + name);
            return MemorySegment.ofAddress(address);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static long call(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) CALL.invokeExact(function, a, b, c, d, e, f);
        } catch (Throwable thrown) {
            throw JavaBase.unchecked(thrown);
        }
    }
}
