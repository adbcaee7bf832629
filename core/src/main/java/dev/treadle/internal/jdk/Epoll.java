package dev.treadle.internal.jdk;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The epoll and eventfd calls of 64-bit Linux. Each returns a negative number on failure. */
public final class Epoll {
    public static final int READABLE = 0x1;
    public static final int WRITABLE = 0x4;
    public static final int ONE_SHOT = 1 << 30;
    public static final int EDGE = 1 << 31;

    private static final int ADD = 1;
    private static final int MODIFY = 3;
    private static final int CLOSE_ON_EXEC = 0x80000;
    private static final int NON_BLOCKING = 0x800;

    // struct epoll_event is packed on x86 alone. The JDK's C compiler knew which, whatever os.arch says.
    private static final int EVENT_BYTES = jdkConstant("SIZEOF_EPOLLEVENT");
    private static final int DATA_OFFSET = jdkConstant("OFFSETOF_FD");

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

    private Epoll() {}

    private static int jdkConstant(String name) {
        try {
            return VirtualThreads.constant(JavaBase.load("sun.nio.ch.EPoll"), name);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    public static int create() {
        try {
            return (int) CREATE.invokeExact(CLOSE_ON_EXEC);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static int createEventFd() {
        try {
            return (int) EVENT_FD.invokeExact(0, CLOSE_ON_EXEC | NON_BLOCKING);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static void close(int descriptor) {
        try {
            var _ = (int) CLOSE.invokeExact(descriptor);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static void signal(int eventFd) {
        try {
            var _ = (int) EVENT_FD_WRITE.invokeExact(eventFd, 1L);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Sets the events of a descriptor, whether or not this epoll knows it, and tells whether that worked. */
    public static boolean watch(int epoll, int descriptor, int events) {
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

    /** The native memory of one waiting thread. */
    public static final class Events {
        private static final int CAPACITY = 128; // As in Go's netpoll.

        private static final long SCRATCH_BYTES = 24;

        // A struct pollfd, then a struct timespec.
        private final long scratch = NativeMemory.allocate(SCRATCH_BYTES + (long) CAPACITY * EVENT_BYTES);
        private final long ready = scratch + SCRATCH_BYTES;

        /** Comes once, after every other call. */
        public void free() {
            NativeMemory.free(scratch);
        }

        /** Returns how many descriptors are ready. A timeout of -1 is none. */
        public int await(int epoll, int timeoutMillis) {
            try {
                return (int) WAIT.invokeExact(epoll, ready, CAPACITY, timeoutMillis);
            } catch (Throwable e) {
                throw JavaBase.unchecked(e);
            }
        }

        /** Waits for less than a second, more finely than {@code epoll_wait} can, on kernels of any age. */
        public int awaitNanos(int epoll, long nanos) {
            NativeMemory.putInt(scratch, epoll);
            NativeMemory.putInt(scratch + 4, READABLE);
            NativeMemory.putLong(scratch + 16, nanos);
            try {
                int count = (int) PPOLL.invokeExact(scratch, 1L, scratch + 8, 0L);
                return count > 0 ? await(epoll, 0) : count;
            } catch (Throwable e) {
                throw JavaBase.unchecked(e);
            }
        }

        public int descriptor(int index) {
            return NativeMemory.getInt(ready + (long) index * EVENT_BYTES + DATA_OFFSET);
        }

        public void consume(int eventFd) {
            try {
                var _ = (int) EVENT_FD_READ.invokeExact(eventFd, scratch);
            } catch (Throwable e) {
                throw JavaBase.unchecked(e);
            }
        }
    }
}
