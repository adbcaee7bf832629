package dev.treadle.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.treadle.internal.jdk.NativeCall;
import dev.treadle.internal.jdk.NativeMemory;
import dev.treadle.internal.jdk.ThreadControl;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Reads a thread's CPU clock, and its state in {@code /proc}. The clock alone takes a throttled thread for a blocked one,
 * and threads would multiply just when the CPU is short.
 *
 * <p>Linking the clock's call takes a tenth of a second, which nobody waits for. Until {@link #link} has run, the time that
 * the thread is seen awake stands in for its CPU time.
 */
final class LinuxProbe implements ThreadProbe {
    private static final long BLIND_PATIENCE_NANOS = 20_000_000;
    /** Most waits for a lock in the JVM end when its descheduled holder runs again, which more threads would delay. */
    private static final long LOCK_PATIENCE_NANOS = 5_000_000;
    /** A longer gap between two looks was a pause of the whole JVM, or a spell in which nobody looked. */
    private static final long LONGEST_ESTIMATE_NANOS = 10_000_000;

    private static volatile boolean linked;

    private final int threadId;
    private final String directory;
    private final byte[] stat = new byte[64];
    private boolean usesClock;

    /** The estimate, and later the clock's distance from it, so that the time never jumps. */
    private long base;

    private long estimatedAt = System.nanoTime();

    private LinuxProbe(int threadId, String directory) {
        this.threadId = threadId;
        this.directory = directory;
    }

    /** Returns null without {@code /proc}. */
    static @Nullable LinuxProbe ofCurrentThread() {
        try {
            String directory = new File("/proc/thread-self").getCanonicalPath() + "/";
            return new LinuxProbe(ownThreadId(directory), directory);
        } catch (IOException | NumberFormatException e) {
            return null;
        }
    }

    /** {@code /proc} may be that of an outer PID namespace, and system calls want the innermost id, which is listed last. */
    private static int ownThreadId(String directory) throws IOException {
        try (var in = new FileInputStream(directory + "status")) {
            String status = new String(in.readAllBytes(), ISO_8859_1);
            int end = status.indexOf('\n', status.indexOf(status.contains("\nNSpid:") ? "\nNSpid:" : "\nPid:") + 1);
            return Integer.parseInt(status.substring(status.lastIndexOf('\t', end) + 1, end));
        }
    }

    /** Links the clock, and runs it until the JDK has nothing more to compile, so that sysmon loads no class for it. */
    static void link() {
        LinuxProbe own = ofCurrentThread();
        if (linked || own == null) return;
        for (int i = 0; i < ThreadControl.WARM_UP_CALLS; i++) {
            if (own.readClock() < 0) return;
        }
        linked = true;
    }

    @Override
    public ThreadProbe copy() {
        return new LinuxProbe(threadId, directory);
    }

    @Override
    public void setSlice(long nanos) {
        KernelSlice.set(threadId, nanos);
    }

    @Override
    public long cpuNanos() {
        if (!linked) return estimate();
        if (!usesClock) base -= readClock();
        usesClock = true;
        return base + readClock();
    }

    private long readClock() {
        int clock = (~threadId << 3) | 6; // The kernel's encoding of one thread's scheduler clock.
        long timespec = NativeMemory.allocate(2 * Long.BYTES);
        try {
            if ((int) NativeCall.call(Clock.GET_TIME, clock, timespec, 0, 0, 0, 0) != 0) return -1;
            return NativeMemory.getLong(timespec) * 1_000_000_000 + NativeMemory.getLong(timespec + Long.BYTES);
        } finally {
            NativeMemory.free(timespec);
        }
    }

    private long estimate() {
        long now = System.nanoTime();
        try {
            if (!sleeps()) base += Math.min(now - estimatedAt, LONGEST_ESTIMATE_NANOS);
        } catch (IOException outOfDescriptors) {
            base += Math.min(now - estimatedAt, LONGEST_ESTIMATE_NANOS);
        }
        estimatedAt = now;
        return base;
    }

    @Override
    public boolean isAsleep(long stillNanos) {
        try {
            return sleeps() && (stillNanos >= LOCK_PATIENCE_NANOS || !awaitsLock());
        } catch (IOException outOfDescriptors) {
            return stillNanos >= BLIND_PATIENCE_NANOS;
        }
    }

    // The file is not kept open: that would cost a descriptor for each of thousands of blocked threads.
    private boolean sleeps() throws IOException {
        try (var in = new FileInputStream(directory + "stat")) {
            // "tid (name) S ...", where the name may hold any character, and only numbers follow the state.
            int end = in.read(stat) - 3;
            while (end > 0 && stat[end] != ')') end--;
            return end > 0 && (stat[end + 2] == 'S' || stat[end + 2] == 'D');
        }
    }

    private boolean awaitsLock() {
        try (var in = new FileInputStream(directory + "wchan")) {
            return new String(stat, 0, Math.max(in.read(stat), 0), ISO_8859_1).contains("futex");
        } catch (IOException notInThisKernel) {
            return false;
        }
    }

    private static final class Clock {
        static final MemorySegment GET_TIME = NativeCall.inLibc("clock_gettime");
    }
}
