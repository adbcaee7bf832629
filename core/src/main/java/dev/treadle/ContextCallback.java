package dev.treadle;

import dev.treadle.internal.context.Scope;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.spawn.DeferredGoroutine;
import org.jspecify.annotations.Nullable;

/** A goroutine that starts when a context is cancelled. */
final class ContextCallback extends Scope implements Context.Callback {
    private final DeferredGoroutine goroutine;

    private ContextCallback(@Nullable Scope parent, DeferredGoroutine goroutine) {
        super(parent);
        this.goroutine = goroutine;
    }

    static ContextCallback after(@Nullable Scope parent, DeferredGoroutine goroutine) {
        var callback = new ContextCallback(parent, goroutine);
        callback.attach();
        return callback;
    }

    @Override
    public boolean stop() {
        Preemption.checkpoint();
        return withdraw();
    }

    @Override
    protected void cancelled() {
        goroutine.run();
    }
}
