package dev.treadle.internal.jdk;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/**
 * The methods of the JDK's internal {@code Unsafe} that Treadle calls. {@link JdkUnsafe} implements this. It is public only for
 * that implementation, which is in another module.
 */
@SuppressWarnings("TypeParameterUnusedInFormals") // As with a cast, the caller knows the type.
public interface UnsafeCalls {
    boolean shouldBeInitialized(Class<?> type);

    <T> T allocateInstance(Class<?> type);

    long objectFieldOffset(Class<?> type, String field);

    long staticFieldOffset(Field field);

    <T> T getReference(Object base, long offset);

    void putReference(Object base, long offset, @Nullable Object value);

    void putReferenceVolatile(Object base, long offset, Object value);

    long allocateMemory(long bytes);

    void freeMemory(long address);

    // With a null base, the offset is an address.

    byte getByteVolatile(@Nullable Object base, long offset);

    void putByte(@Nullable Object base, long offset, byte value);

    int getInt(@Nullable Object base, long offset);

    void putInt(@Nullable Object base, long offset, int value);

    long getLong(@Nullable Object base, long offset);

    void putLong(@Nullable Object base, long offset, long value);

    void park(boolean absolute, long nanos);

    void unpark(Object thread);
}
