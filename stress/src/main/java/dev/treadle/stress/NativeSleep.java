package dev.treadle.stress;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** A call that blocks its OS thread, and tells nobody. */
@SuppressWarnings("restricted")
final class NativeSleep {
    private static final MethodHandle USLEEP = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("usleep"),
                    FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT));

    private NativeSleep() {}

    static void forNanos(long nanos) {
        try {
            USLEEP.invokeExact((int) (nanos / 1000));
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
