package dev.treadle.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.treadle.internal.jdk.NativeCall;
import dev.treadle.internal.jdk.NativeMemory;
import dev.treadle.internal.jdk.ThreadControl;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * Sets the length of a thread's time slices in Linux. Since 6.12 a thread that wakes gets a busy core at once if its slice
 * is shorter than what the running thread has left of its own, and otherwise at the kernel's next tick, up to 4 ms away. It
 * needs no privilege, and changes no thread's share of the CPU.
 */
public final class KernelSlice {
    public static final long USUAL = 0;
    /** The least that the kernel allows. */
    public static final long SHORTEST_NANOS = 100_000;

    // The first version of struct sched_attr.
    private static final int SIZE = 48;
    private static final long POLICY = 4;
    private static final long FLAGS = 8;
    private static final long NICE = 16;
    private static final long RUNTIME = 24;

    private static final int SCHED_OTHER = 0;
    private static final long RESET_ON_FORK = 1;

    /** The number of {@code sched_setattr}, which that of {@code sched_getattr} follows, or 0 until it is linked. */
    private static volatile long setCall;

    private KernelSlice() {}

    /** Takes long, and loads classes. Until it has run, and where it is of no use, {@link #set} does nothing. */
    public static void link() {
        // Older C libraries have no wrappers.
        long call = switch (System.getProperty("os.arch")) {
            case "amd64", "x86_64" -> 314;
            case "aarch64", "arm64", "riscv64" -> 274;
            default -> 0;
        };
        if (setCall != 0 || call == 0 || mayBeFiltered()) return;
        for (int i = 0; i < ThreadControl.WARM_UP_CALLS; i++) set(call, 0, USUAL);
        setCall = call;
    }

    /** A filter of system calls may kill the process for this one, as systemd's can. */
    private static boolean mayBeFiltered() {
        try (var in = new FileInputStream("/proc/thread-self/status")) {
            return !new String(in.readAllBytes(), ISO_8859_1).contains("Seccomp:\t0");
        } catch (IOException noProc) {
            return true;
        }
    }

    public static boolean isLinked() {
        return setCall != 0;
    }

    /**
     * Leaves alone a thread with a priority of its own, and the threads that it starts.
     *
     * @param threadId the kernel's, or 0 for the caller
     */
    public static void set(int threadId, long nanos) {
        if (isLinked()) set(setCall, threadId, nanos);
    }

    private static void set(long call, long threadId, long nanos) {
        long attributes = NativeMemory.allocate(SIZE);
        try {
            if (NativeCall.call(Call.SYSCALL, call + 1, threadId, attributes, SIZE, 0, 0) != 0) return;
            if (NativeMemory.getInt(attributes + POLICY) != SCHED_OTHER || NativeMemory.getInt(attributes + NICE) < 0)
                return;
            NativeMemory.putLong(attributes + FLAGS, RESET_ON_FORK);
            NativeMemory.putLong(attributes + RUNTIME, nanos);
            var _ = NativeCall.call(Call.SYSCALL, call, threadId, attributes, 0, 0, 0);
        } finally {
            NativeMemory.free(attributes);
        }
    }

    private static final class Call {
        static final MemorySegment SYSCALL = NativeCall.inLibc("syscall");
    }
}
