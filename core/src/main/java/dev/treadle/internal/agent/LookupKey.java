package dev.treadle.internal.agent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.function.Consumer;

/** Defined only in a {@link dev.treadle.internal.jdk.PrivateModule}, to which it gives its lookup. */
@SuppressWarnings({"unchecked", "NullAway"})
final class LookupKey {
    static {
        ((Consumer<Lookup>) LookupKey.class.getClassLoader()).accept(MethodHandles.lookup());
    }

    private LookupKey() {}
}
