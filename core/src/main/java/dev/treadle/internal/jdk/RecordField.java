package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Fills in a component of a record that nobody else has seen yet, as deserialization does for a final field. So a result
 * can be allocated before the call that gives its value, and running out of memory cannot lose that value.
 */
public record RecordField(long offset) {
    private static final Object UNSAFE;
    private static final MethodHandle PUT;

    static {
        try {
            UNSAFE = JdkUnsafe.instance();
            PUT = JdkUnsafe.directMethod(
                    "putReference", methodType(void.class, Object.class, long.class, Object.class));
            Handles.compileNow(PUT);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Finds a component of reference type, and sets it to null in {@code sample} to link the call. */
    public static RecordField of(Record sample, String name) {
        try {
            var field = new RecordField(JdkUnsafe.offset(sample.getClass(), name));
            field.set(sample, null);
            return field;
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Nothing checks the types: the record must be of the sample's class. */
    public void set(Record unpublished, @Nullable Object value) {
        try {
            PUT.invokeExact(UNSAFE, (Object) unpublished, offset, value);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
        VarHandle.storeStoreFence(); // As at the end of a constructor.
    }
}
