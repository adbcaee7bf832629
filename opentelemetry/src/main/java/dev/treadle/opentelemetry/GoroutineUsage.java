package dev.treadle.opentelemetry;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * A {@code dev.treadle.diagnostics.Usage}, reached by reflection. OpenTelemetry's agent loads an extension where it cannot
 * see the class path, and a copy of Treadle inside the extension would know no goroutine.
 */
record GoroutineUsage(Supplier<Duration> cpuTime, Supplier<Duration> runnableTime) {
    /** Found at the first server span. When the extension loads, Treadle's agent may not be on the class path yet. */
    private static final @Nullable Api API = Api.find();

    /** Starts to measure the caller, if that is a goroutine. */
    static @Nullable GoroutineUsage start() {
        Api api = API;
        if (api == null) return null;
        Object usage = call(api.start, null, Object.class);
        if (!call(api.isMeasured, usage, Boolean.class)) return null;
        return new GoroutineUsage(
                () -> call(api.cpuTime, usage, Duration.class), () -> call(api.runnableTime, usage, Duration.class));
    }

    private static <T> T call(Method method, @Nullable Object receiver, Class<T> result) {
        try {
            return result.cast(method.invoke(receiver));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Treadle's " + method.getName() + " failed", e);
        }
    }

    private record Api(Method start, Method isMeasured, Method cpuTime, Method runnableTime) {
        /** Prefers the agent's copy of Treadle to one that the application bundles. */
        static @Nullable Api find() {
            Api api = in(ClassLoader.getSystemClassLoader());
            if (api == null) api = in(Api.class.getClassLoader());
            if (api == null) {
                Logger.getLogger(TreadleSpanProcessor.class.getName())
                        .log(Level.INFO, "Spans get no CPU time, since this JVM has no Treadle that can measure it");
            }
            return api;
        }

        private static @Nullable Api in(@Nullable ClassLoader loader) {
            try {
                Class<?> usage = Class.forName("dev.treadle.diagnostics.Usage", false, loader);
                return new Api(
                        usage.getMethod("start"),
                        usage.getMethod("isMeasured"),
                        usage.getMethod("cpuTime"),
                        usage.getMethod("runnableTime"));
            } catch (ReflectiveOperationException | UnsupportedClassVersionError absent) {
                return null;
            }
        }
    }
}
