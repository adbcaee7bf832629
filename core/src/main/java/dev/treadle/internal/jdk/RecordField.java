package dev.treadle.internal.jdk;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Fills in a component of a record that nobody else has seen yet, as deserialization does for a final field. So a result
 * can be allocated before the call that gives its value, and running out of memory cannot lose that value.
 */
public record RecordField(long offset) {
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
        JdkUnsafe.CALLS.putReference(unpublished, offset, value);
        VarHandle.storeStoreFence(); // As at the end of a constructor.
    }
}
