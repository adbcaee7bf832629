package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;

/**
 * Memory outside the heap for system calls. An automatic arena would count against {@code -XX:MaxDirectMemorySize}, all of
 * which the program may have taken. And the JDK's code for segments is shared, so what the compiler learns from ours would
 * slow the program's own.
 *
 * <p>Nothing checks an address, so each must stay private to the object that allocated it.
 */
public final class NativeMemory {
    private static final Object UNSAFE;
    private static final MethodHandle ALLOCATE;
    private static final MethodHandle FREE;
    private static final MethodHandle GET_BYTE;
    private static final MethodHandle PUT_BYTE;
    private static final MethodHandle GET_INT;
    private static final MethodHandle PUT_INT;
    private static final MethodHandle GET_LONG;
    private static final MethodHandle PUT_LONG;

    static {
        try {
            UNSAFE = JdkUnsafe.instance();
            ALLOCATE = JdkUnsafe.directMethod("allocateMemory", methodType(long.class, long.class));
            FREE = JdkUnsafe.directMethod("freeMemory", methodType(void.class, long.class));
            GET_BYTE = JdkUnsafe.directMethod("getByteVolatile", methodType(byte.class, Object.class, long.class));
            PUT_BYTE = JdkUnsafe.directMethod("putByte", methodType(void.class, long.class, byte.class));
            GET_INT = JdkUnsafe.directMethod("getInt", methodType(int.class, long.class));
            PUT_INT = JdkUnsafe.directMethod("putInt", methodType(void.class, long.class, int.class));
            GET_LONG = JdkUnsafe.directMethod("getLong", methodType(long.class, long.class));
            PUT_LONG = JdkUnsafe.directMethod("putLong", methodType(void.class, long.class, long.class));
            Handles.compileNow(GET_INT); // It reads events that epoll will not report again.
            Handles.compileNow(GET_LONG); // Sysmon calls it.
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private NativeMemory() {}

    /** Returns the address of zeroed memory, aligned for any C type, which lasts until {@link #free}. */
    public static long allocate(long bytes) {
        long rounded = Math.ceilDiv(bytes, Long.BYTES) * Long.BYTES;
        try {
            long address = (long) ALLOCATE.invokeExact(UNSAFE, rounded);
            for (long offset = 0; offset < rounded; offset += Long.BYTES) putLong(address + offset, 0);
            return address;
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static void free(long address) {
        try {
            FREE.invokeExact(UNSAFE, address);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Reads afresh each time, so the JVM's own fields can be watched with it. */
    static byte getByte(long address) {
        try {
            return (byte) GET_BYTE.invokeExact(UNSAFE, (Object) null, address);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    static void putByte(long address, byte value) {
        try {
            PUT_BYTE.invokeExact(UNSAFE, address, value);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static int getInt(long address) {
        try {
            return (int) GET_INT.invokeExact(UNSAFE, address);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static void putInt(long address, int value) {
        try {
            PUT_INT.invokeExact(UNSAFE, address, value);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static long getLong(long address) {
        try {
            return (long) GET_LONG.invokeExact(UNSAFE, address);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    public static void putLong(long address, long value) {
        try {
            PUT_LONG.invokeExact(UNSAFE, address, value);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
