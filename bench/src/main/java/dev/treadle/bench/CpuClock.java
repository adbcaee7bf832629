package dev.treadle.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Another process's CPU time. The JDK gives it in ticks of 10 ms, which is too coarse for a short round. */
final class CpuClock {
    private static final @Nullable MethodHandle CLOCK_OF = link("clock_getcpuclockid");
    private static final @Nullable MethodHandle TIME_OF = link("clock_gettime");

    private CpuClock() {}

    /** Returns nothing if the process has exited. */
    static Optional<Duration> read(Process process) {
        if (CLOCK_OF == null || TIME_OF == null) return process.info().totalCpuDuration(); // As on macOS.
        try (var arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(JAVA_LONG, 2);
            if ((int) CLOCK_OF.invokeExact((int) process.pid(), out) != 0) return Optional.empty();
            if ((int) TIME_OF.invokeExact(out.get(JAVA_INT, 0), out) != 0) return Optional.empty();
            return Optional.of(Duration.ofSeconds(out.getAtIndex(JAVA_LONG, 0), out.getAtIndex(JAVA_LONG, 1)));
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    @SuppressWarnings("restricted")
    private static @Nullable MethodHandle link(String name) {
        Linker linker = Linker.nativeLinker();
        return linker.defaultLookup()
                .find(name)
                .map(function -> linker.downcallHandle(function, FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS)))
                .orElse(null);
    }
}
