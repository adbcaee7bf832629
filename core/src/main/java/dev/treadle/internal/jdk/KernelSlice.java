package dev.treadle.internal.jdk;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Asks Linux for short time slices. Since 6.12 a thread that has them gets a busy core as it wakes, where it would otherwise
 * wait for the kernel's next tick, up to 4 ms away. It needs no privilege, and gets no more CPU time for it.
 */
public final class KernelSlice implements Runnable {
    /** The least that the kernel allows. */
    private static final long SHORTEST_NANOS = 100_000;

    // The first version of struct sched_attr.
    private static final long SIZE = 48;
    private static final long POLICY = 4;
    private static final long FLAGS = 8;
    private static final long NICE = 16;
    private static final long RUNTIME = 24;

    private static final int SCHED_OTHER = 0;
    private static final long RESET_ON_FORK = 1;

    private final String status;
    private final long threadId;

    private KernelSlice(String directory) throws IOException {
        this.status = directory + "status";
        this.threadId = LinuxProbe.ownThreadId(directory);
    }

    /**
     * Returns the task that does it for the calling thread, though not for those that it starts. Another thread should run
     * it, since linking a native call takes long, and takes locks.
     */
    public static Runnable forCurrentThread() throws IOException {
        return new KernelSlice(new File("/proc/thread-self").getCanonicalPath() + "/");
    }

    @Override
    public void run() {
        try (var in = new FileInputStream(status)) {
            // A filter of system calls may kill the process for this one, as systemd's can.
            if (new String(in.readAllBytes(), ISO_8859_1).contains("Seccomp:\t0")) shorten();
        } catch (IOException ended) {
            // Its scheduler has closed.
        }
    }

    /** Leaves a thread with a priority of its own alone. */
    private void shorten() {
        // Older C libraries have no wrappers. The number of sched_getattr follows that of sched_setattr.
        long set = switch (System.getProperty("os.arch")) {
            case "amd64", "x86_64" -> 314;
            case "aarch64", "arm64", "riscv64" -> 274;
            default -> 0;
        };
        if (set == 0) return;
        MethodHandle syscall = Libc.function(
                "syscall",
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                Linker.Option.firstVariadicArg(1));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = arena.allocate(SIZE, Long.BYTES);
            if ((long) syscall.invokeExact(set + 1, threadId, attributes.address(), SIZE, 0L) != 0) return;
            if (attributes.get(JAVA_INT, POLICY) != SCHED_OTHER || attributes.get(JAVA_INT, NICE) < 0) return;
            attributes.set(JAVA_LONG, FLAGS, RESET_ON_FORK);
            attributes.set(JAVA_LONG, RUNTIME, SHORTEST_NANOS);
            var _ = (long) syscall.invokeExact(set, threadId, attributes.address(), 0L, 0L);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
