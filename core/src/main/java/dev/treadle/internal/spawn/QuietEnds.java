package dev.treadle.internal.spawn;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The exceptions that end a goroutine without being reported. The API defines them, and lies above this package. */
public final class QuietEnds {
    /** Null until a context has given an error. */
    private static volatile @Nullable Predicate<Throwable> rule;

    private QuietEnds() {}

    public static boolean areDefined() {
        return rule != null;
    }

    public static void define(Predicate<Throwable> isQuiet) {
        rule = isQuiet;
    }

    /** Call it in the goroutine that the exception ends. */
    static boolean include(Throwable thrown) {
        Predicate<Throwable> isQuiet = rule;
        try {
            return isQuiet != null && isQuiet.test(thrown);
        } catch (OutOfMemoryError e) {
            return false; // The program's handler may need no memory.
        }
    }
}
