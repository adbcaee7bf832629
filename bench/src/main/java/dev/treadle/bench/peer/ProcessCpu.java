package dev.treadle.bench.peer;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** This process's CPU time, to the microsecond. The JDK's own figure comes in ticks of 10 ms. */
@SuppressWarnings("restricted")
final class ProcessCpu {
    private static final MethodHandle CLOCK = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("clock"),
                    FunctionDescriptor.of(ValueLayout.JAVA_LONG));

    private ProcessCpu() {}

    static long nanos() {
        try {
            return 1000 * (long) CLOCK.invokeExact();
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
