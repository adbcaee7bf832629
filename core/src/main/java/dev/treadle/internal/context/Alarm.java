package dev.treadle.internal.context;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Unparks the thread that set it once a context is cancelled. That thread asks {@link #rang} before each park. */
public final class Alarm extends Scope implements AutoCloseable {
    private final Thread thread = Thread.currentThread();

    private Alarm(@Nullable Scope parent) {
        super(parent);
    }

    /** Set it before joining a queue, since it allocates. */
    public static Alarm set(Scoped context) {
        var alarm = new Alarm(context.scope());
        alarm.attach();
        return alarm;
    }

    public static boolean rang(@Nullable Alarm alarm) {
        return alarm != null && alarm.outcome() != null;
    }

    @Override
    protected void cancelled() {
        LockSupport.unpark(thread);
    }

    @Override
    public void close() {
        var _ = withdraw();
    }
}
