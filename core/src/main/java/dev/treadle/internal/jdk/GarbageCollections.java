package dev.treadle.internal.jdk;

import java.lang.invoke.MethodType;
import java.lang.ref.Cleaner;

/** Tells of garbage collections, on the JDK's own cleaner thread, so that Treadle needs none. */
public final class GarbageCollections {
    private static final Cleaner CLEANER;

    static {
        try {
            CLEANER = (Cleaner) JavaBase.lookup()
                    .findStatic(
                            JavaBase.load("jdk.internal.ref.CleanerFactory"),
                            "cleaner",
                            MethodType.methodType(Cleaner.class))
                    .invokeExact();
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private GarbageCollections() {}

    /** Initializes this class now, since a failure on a full stack or heap would be for good. */
    public static void prepare() {}

    /** Runs a short action once, soon after the next collection. */
    public static void afterNext(Runnable action) {
        var _ = CLEANER.register(new Object(), action);
    }
}
