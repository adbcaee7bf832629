package dev.treadle;

import dev.treadle.internal.context.Scope;
import dev.treadle.internal.sched.Preemption;
import org.jspecify.annotations.Nullable;

/** A context with a scope of its own. */
sealed class CancellableContext extends ContextNode implements Context.Cancellable permits SignalContext {
    final ContextScope own;

    CancellableContext(@Nullable Binding<?> values, ContextScope own) {
        super(values, own, null);
        this.own = own;
    }

    @Override
    public void cancel() {
        cancel(Scope.Outcome.CANCELLED);
    }

    @Override
    public void cancel(Throwable cause) {
        cancel(new Scope.Outcome(checked(cause)));
    }

    void cancel(Scope.Outcome outcome) {
        Preemption.checkpoint();
        own.cancel(outcome);
        own.releaseAncestors();
    }

    @Override
    final CancellableContext owner() {
        return this;
    }

    @Override
    public void close() {
        cancel();
    }
}
