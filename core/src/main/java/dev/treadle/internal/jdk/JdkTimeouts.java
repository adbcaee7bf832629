package dev.treadle.internal.jdk;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes over the timeouts of {@code Thread.sleep}, timed parks, {@code Object.wait} and sockets. The JDK schedules each
 * on the carrier, just after the unmount, through an array of executors that all custom schedulers share.
 */
public final class JdkTimeouts {
    /** Called on the carrier. */
    public interface Provider {
        /** Returns null when the carrier is not the provider's. The JDK only ever cancels the result. */
        @Nullable
        ScheduledFuture<?> schedule(Runnable wake, long delayNanos);
    }

    private JdkTimeouts() {}

    public static void install(Provider provider) {
        try {
            Class<?> holder = JavaBase.load("java.lang.VirtualThread$DelayedTaskSchedulers");
            ScheduledExecutorService[] executors =
                    JavaBase.constant(holder, "INSTANCE", ScheduledExecutorService[].class);
            synchronized (executors) { // Another copy of Treadle may be doing the same.
                for (int i = 0; i < executors.length; i++) executors[i] = new Interceptor(provider, executors[i]);
            }
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** The superclass, which starts no thread, only supplies the methods that the JDK never calls. */
    private static final class Interceptor extends ScheduledThreadPoolExecutor {
        private final Provider provider;
        private final ScheduledExecutorService original;

        Interceptor(Provider provider, ScheduledExecutorService original) {
            super(0);
            this.provider = provider;
            this.original = original;
        }

        @Override
        public ScheduledFuture<?> schedule(Runnable wake, long delay, TimeUnit unit) {
            ScheduledFuture<?> ours = provider.schedule(wake, unit.toNanos(delay));
            return ours != null ? ours : original.schedule(wake, delay, unit);
        }
    }
}
