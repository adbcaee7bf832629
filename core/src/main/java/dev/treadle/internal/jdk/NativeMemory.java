package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.JdkUnsafe.CALLS;

/**
 * Memory outside the heap for system calls. An automatic arena would count against {@code -XX:MaxDirectMemorySize}, all of
 * which the program may have taken. And the JDK's code for segments is shared, so what the compiler learns from ours would
 * slow the program's own.
 *
 * <p>Nothing checks an address, so each must stay private to the object that allocated it.
 */
public final class NativeMemory {
    private NativeMemory() {}

    /** Returns the address of zeroed memory, aligned for any C type, which lasts until {@link #free}. */
    public static long allocate(long bytes) {
        long rounded = Math.ceilDiv(bytes, Long.BYTES) * Long.BYTES;
        long address = CALLS.allocateMemory(rounded);
        for (long offset = 0; offset < rounded; offset += Long.BYTES) putLong(address + offset, 0);
        return address;
    }

    public static void free(long address) {
        CALLS.freeMemory(address);
    }

    /** Reads afresh each time, so the JVM's own fields can be watched with it. */
    static byte getByte(long address) {
        return CALLS.getByteVolatile(null, address);
    }

    static void putByte(long address, byte value) {
        CALLS.putByte(null, address, value);
    }

    public static int getInt(long address) {
        return CALLS.getInt(null, address);
    }

    public static void putInt(long address, int value) {
        CALLS.putInt(null, address, value);
    }

    public static long getLong(long address) {
        return CALLS.getLong(null, address);
    }

    public static void putLong(long address, long value) {
        CALLS.putLong(null, address, value);
    }
}
