package dev.treadle.internal.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkSockets;
import dev.treadle.internal.jdk.NativeMemory;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/**
 * The poller of 64-bit Linux. An epoll has one entry for each descriptor, so writers have an epoll of their own, nested in the
 * readers', and neither disarms the other. An eventfd carries interrupts. Each system call returns a negative number on failure.
 */
final class Epoll implements KernelPoller {
    private static final long MILLISECOND = 1_000_000;
    private static final int READABLE = 0x1;
    private static final int WRITABLE = 0x4;
    private static final int ONE_SHOT = 1 << 30;
    private static final int EDGE = 1 << 31;

    private static final int ADD = 1;
    private static final int MODIFY = 3;
    private static final int CLOSE_ON_EXEC = 0x80000;
    private static final int NON_BLOCKING = 0x800;

    private static final int EVENT_BYTES = JdkSockets.epollEventBytes();
    private static final int DATA_OFFSET = JdkSockets.epollDataOffset();

    // Each new shape takes milliseconds to link, so addresses that are ours to keep alive travel as longs.
    private static final MethodHandle CREATE =
            Libc.function("epoll_create1", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    private static final MethodHandle CLOSE = Libc.function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    private static final MethodHandle EVENT_FD =
            Libc.function("eventfd", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT));
    private static final MethodHandle EVENT_FD_READ =
            Libc.function("eventfd_read", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG));
    private static final MethodHandle EVENT_FD_WRITE =
            Libc.function("eventfd_write", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG));
    private static final MethodHandle CONTROL = Libc.function(
            "epoll_ctl",
            FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS),
            Linker.Option.critical(true));
    private static final MethodHandle WAIT =
            Libc.function("epoll_wait", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_INT));
    private static final MethodHandle PPOLL =
            Libc.function("ppoll", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    static {
        Handles.compileNow(EVENT_FD_READ, EVENT_FD_WRITE); // A failure of either would lose a wake-up.
    }

    private final int readEpoll = create();
    private final int writeEpoll = create();
    private final int interruptFd = createEventFd();

    private Epoll() {}

    static @Nullable KernelPoller open() {
        var epoll = new Epoll();
        if (watch(epoll.readEpoll, epoll.writeEpoll, READABLE) && watch(epoll.readEpoll, epoll.interruptFd, READABLE)) {
            return epoll;
        }
        epoll.close();
        return null;
    }

    @Override
    public boolean arm(int descriptor, boolean forWriting, boolean edgeTriggered) {
        int events = (forWriting ? WRITABLE : READABLE) | (edgeTriggered ? EDGE : ONE_SHOT);
        return watch(forWriting ? writeEpoll : readEpoll, descriptor, events);
    }

    @Override
    public void interrupt() {
        try {
            var _ = (int) EVENT_FD_WRITE.invokeExact(interruptFd, 1L);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    @Override
    public EventBatch newBatch() {
        return new Buffer();
    }

    @Override
    public void close() {
        try {
            for (int descriptor : new int[] {readEpoll, writeEpoll, interruptFd}) {
                if (descriptor < 0) continue;
                var _ = (int) CLOSE.invokeExact(descriptor);
            }
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private static int create() {
        try {
            return (int) CREATE.invokeExact(CLOSE_ON_EXEC);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private static int createEventFd() {
        try {
            return (int) EVENT_FD.invokeExact(0, CLOSE_ON_EXEC | NON_BLOCKING);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Sets the events of a descriptor, whether or not this epoll knows it, and tells whether that worked. */
    private static boolean watch(int epoll, int descriptor, int events) {
        int[] event = new int[EVENT_BYTES / Integer.BYTES];
        event[0] = events;
        event[DATA_OFFSET / Integer.BYTES] = descriptor;
        MemorySegment struct = MemorySegment.ofArray(event);
        try {
            return (int) CONTROL.invokeExact(epoll, MODIFY, descriptor, struct) == 0
                    || (int) CONTROL.invokeExact(epoll, ADD, descriptor, struct) == 0;
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private final class Buffer implements EventBatch {
        private static final int CAPACITY = 128; // As in Go's netpoll.
        private static final long SCRATCH_BYTES = 24;

        // A struct pollfd, then a struct timespec.
        private final long scratch = NativeMemory.allocate(SCRATCH_BYTES + (long) CAPACITY * EVENT_BYTES);
        private final long ready = scratch + SCRATCH_BYTES;

        /** Negative after a failed wait. */
        private int count;

        @Override
        public boolean await(long nanos) {
            count = nanos > 0 && nanos < MILLISECOND
                    ? awaitNanos(nanos)
                    : awaitMillis(readEpoll, Math.clamp(nanos / MILLISECOND, 0, Integer.MAX_VALUE));
            return count > 0;
        }

        @Override
        public boolean takeInterrupt() {
            for (int i = 0; i < count; i++) {
                if (descriptor(i) != interruptFd) continue;
                try {
                    var _ = (int) EVENT_FD_READ.invokeExact(interruptFd, scratch);
                    return true;
                } catch (Throwable e) {
                    throw JavaBase.unchecked(e);
                }
            }
            return false;
        }

        @Override
        public void drain(ReadyListener listener) {
            int reads = count;
            count = 0;
            boolean writable = false;
            for (int i = 0; i < reads; i++) {
                int descriptor = descriptor(i);
                if (descriptor == writeEpoll) writable = true;
                else if (descriptor != interruptFd) listener.ready(descriptor, false);
            }
            int writes = writable ? awaitMillis(writeEpoll, 0) : 0;
            for (int i = 0; i < writes; i++) listener.ready(descriptor(i), true);
        }

        @Override
        public void free() {
            NativeMemory.free(scratch);
        }

        private int awaitMillis(int epoll, int millis) {
            try {
                return (int) WAIT.invokeExact(epoll, ready, CAPACITY, millis);
            } catch (Throwable e) {
                throw JavaBase.unchecked(e);
            }
        }

        /** Waits more finely than {@code epoll_wait} can, on kernels of any age. */
        private int awaitNanos(long nanos) {
            NativeMemory.putInt(scratch, readEpoll);
            NativeMemory.putInt(scratch + 4, READABLE);
            NativeMemory.putLong(scratch + 16, nanos);
            try {
                int found = (int) PPOLL.invokeExact(scratch, 1L, scratch + 8, 0L);
                return found > 0 ? awaitMillis(readEpoll, 0) : found;
            } catch (Throwable e) {
                throw JavaBase.unchecked(e);
            }
        }

        private int descriptor(int index) {
            return NativeMemory.getInt(ready + (long) index * EVENT_BYTES + DATA_OFFSET);
        }
    }
}
