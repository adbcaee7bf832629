package dev.treadle.internal.context;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Unparks the thread that set it once a context is cancelled. That thread asks {@link #rang} before each park. */
public final class CancellationWaiter extends Scope implements AutoCloseable {
    private final Thread thread = Thread.currentThread();

    private CancellationWaiter(@Nullable Scope parent) {
        super(parent);
    }

    /** Set it before joining a queue, since it allocates. */
    public static CancellationWaiter set(Scoped context) {
        var alarm = new CancellationWaiter(context.scope());
        alarm.attach();
        return alarm;
    }

    public static boolean rang(@Nullable CancellationWaiter alarm) {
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
