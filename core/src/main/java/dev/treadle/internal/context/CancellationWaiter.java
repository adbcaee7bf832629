package dev.treadle.internal.context;

import java.lang.ref.Reference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Unparks the thread that registered it when a context is cancelled. That thread checks {@link #isCancelled} before
 * each park.
 */
public final class CancellationWaiter extends Scope implements AutoCloseable {
    private final Thread thread = Thread.currentThread();

    private CancellationWaiter(@Nullable Scope parent) {
        super(parent);
    }

    /** Call it before joining a queue, since it allocates. */
    public static CancellationWaiter register(Scoped context) {
        var cancellation = new CancellationWaiter(context.scope());
        try {
            cancellation.attach();
        } finally {
            Reference.reachabilityFence(context);
        }
        return cancellation;
    }

    public static boolean isCancelled(@Nullable CancellationWaiter cancellation) {
        return cancellation != null && cancellation.outcome() != null;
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
