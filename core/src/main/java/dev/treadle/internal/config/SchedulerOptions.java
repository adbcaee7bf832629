package dev.treadle.internal.config;

import java.lang.Thread.UncaughtExceptionHandler;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What one scheduler was built with.
 *
 * @param maxProcs the builder's value; without one, the settings decide, and then the machine
 */
public record SchedulerOptions(
        Settings settings,
        String name,
        OptionalInt maxProcs,
        int maxThreads,
        OptionalInt maxDetached,
        boolean responsive,
        @Nullable UncaughtExceptionHandler handler,
        @Nullable UnaryOperator<Runnable> decorator) {

    /** Applies the user's decorator, if there is one. */
    public Runnable decorate(Runnable body) {
        return decorator == null
                ? body
                : Objects.requireNonNull(decorator.apply(body), "The task decorator returned null");
    }

    /** Tells whether the user has asked for more than a report of an uncaught exception. */
    public boolean configuresUncaught() {
        return handler != null || settings.exitsOnUncaught();
    }

    public static SchedulerOptions ofDefault(Settings settings) {
        return new SchedulerOptions(
                settings,
                "treadle",
                OptionalInt.empty(),
                settings.maxThreads(),
                settings.maxDetached(),
                settings.responsive(),
                null,
                null);
    }
}
