package dev.treadle.internal.config;
import dev.treadle.internal.sysmon.MaxProcs;

import java.lang.Thread.UncaughtExceptionHandler;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What one scheduler was built with.
 *
 * @param maxProcs the builder's value; without one, {@link MaxProcs} asks the settings and then the machine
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

    static SchedulerOptions ofDefault(Settings settings) {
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
