package dev.treadle.internal.jdk;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/**
 * Reads a thread's CPU clock, and its state in {@code /proc}. The clock alone takes a throttled thread for a blocked one,
 * and threads would multiply just when the CPU is short.
 */
final class LinuxProbe implements ThreadProbe {
    private static final long BLIND_PATIENCE_NANOS = 20_000_000;
    /** Most waits for a lock in the JVM end when its descheduled holder runs again, which more threads would delay. */
    private static final long LOCK_PATIENCE_NANOS = 5_000_000;

    private final int threadId;
    private final String directory;
    private final byte[] stat = new byte[64];
    private @Nullable MemorySegment timespec;

    private LinuxProbe(int threadId) {
        this.threadId = threadId;
        this.directory = "/proc/self/task/" + threadId + "/";
    }

    /** Returns null without {@code /proc}. */
    static @Nullable LinuxProbe ofCurrentThread() {
        try {
            return new LinuxProbe(Integer.parseInt(
                    new File("/proc/thread-self").getCanonicalFile().getName()));
        } catch (IOException | NumberFormatException e) {
            return null;
        }
    }

    @Override
    public long cpuNanos() {
        if (timespec == null) timespec = Arena.ofAuto().allocate(JAVA_LONG, 2);
        int clock = (~threadId << 3) | 6; // The kernel's encoding of one thread's scheduler clock.
        try {
            if ((int) Clock.GET_TIME.invokeExact(clock, timespec.address()) != 0) return -1;
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
        return timespec.get(JAVA_LONG, 0) * 1_000_000_000 + timespec.get(JAVA_LONG, 8);
    }

    // The file is not kept open: that would cost a descriptor for each of thousands of blocked threads.
    @Override
    public boolean isAsleep(long stillNanos) {
        try (var in = new FileInputStream(directory + "stat")) {
            // "tid (name) S ...", where the name may hold any character, and only numbers follow the state.
            int end = in.read(stat) - 3;
            while (end > 0 && stat[end] != ')') end--;
            boolean asleep = end > 0 && (stat[end + 2] == 'S' || stat[end + 2] == 'D');
            return asleep && (stillNanos >= LOCK_PATIENCE_NANOS || !awaitsLock());
        } catch (IOException outOfDescriptors) {
            return stillNanos >= BLIND_PATIENCE_NANOS;
        }
    }

    private boolean awaitsLock() {
        try (var in = new FileInputStream(directory + "wchan")) {
            return new String(stat, 0, Math.max(in.read(stat), 0), ISO_8859_1).contains("futex");
        } catch (IOException notInThisKernel) {
            return false;
        }
    }

    /** Linked on first use, by sysmon, and so off the program's way to {@code main}. */
    private static final class Clock {
        static final MethodHandle GET_TIME =
                Libc.function("clock_gettime", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG));
    }
}
