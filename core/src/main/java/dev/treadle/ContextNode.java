package dev.treadle;

import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.context.Scope;
import dev.treadle.internal.context.Scoped;
import dev.treadle.internal.spawn.QuietEnds;
import dev.treadle.internal.timer.Clock;
import java.lang.ref.Reference;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A context: its values, and the scope that cancels it. Only a {@link CancellableContext} has a scope of its own. */
sealed class ContextNode implements Context, Scoped permits CancellableContext {
    static final ContextNode BACKGROUND = new ContextNode(null, null, null);

    private final @Nullable Binding<?> values;
    private final @Nullable ContextScope scope;
    /** Keeps the context that owns the scope from counting as a {@link DroppedContext}. So do the fences below. */
    private final @Nullable CancellableContext owner;

    record Binding<T>(Key<T> key, T value, @Nullable Binding<?> outer) {}

    ContextNode(@Nullable Binding<?> values, @Nullable ContextScope scope, @Nullable CancellableContext owner) {
        this.values = values;
        this.scope = scope;
        this.owner = owner;
    }

    @Nullable
    CancellableContext owner() {
        return owner;
    }

    /** Takes a scope that has just joined this context's, and returns it. */
    private ContextScope derived(ContextScope child) {
        try {
            CancellableContext parent = owner();
            if (parent != null) parent.own.watchForDrop(parent);
        } finally {
            Reference.reachabilityFence(this);
        }
        DroppedContext.clearSome();
        return child;
    }

    static ContextNode of(Context context) {
        return (ContextNode) Objects.requireNonNull(context, "the context is null");
    }

    @Override
    public final @Nullable Scope scope() {
        return scope;
    }

    @Override
    public final Cancellable withCancel() {
        return new CancellableContext(values, derived(ContextScope.under(scope)));
    }

    @Override
    public final Cancellable withTimeout(Duration timeout) {
        return expiring(timeout, null, null);
    }

    @Override
    public final Cancellable withTimeout(Duration timeout, Throwable cause) {
        return expiring(timeout, null, checked(cause));
    }

    @Override
    public final Cancellable withDeadline(Instant deadline) {
        return expiring(until(deadline), deadline, null);
    }

    @Override
    public final Cancellable withDeadline(Instant deadline, Throwable cause) {
        return expiring(until(deadline), deadline, checked(cause));
    }

    @Override
    public final Cancellable withShutdownSignals() {
        return SignalContext.open(values, derived(ContextScope.under(scope)));
    }

    private Cancellable expiring(Duration timeout, @Nullable Instant deadline, @Nullable Throwable cause) {
        long nanos = Clock.nanos(timeout);
        Instant time = deadline != null ? deadline : Clock.instant().plusNanos(nanos);
        return new CancellableContext(values, derived(ContextScope.expiring(scope, nanos, time, cause)));
    }

    private static Duration until(Instant deadline) {
        return Duration.between(Clock.instant(), Objects.requireNonNull(deadline, "the deadline is null"));
    }

    static Throwable checked(Throwable cause) {
        return Objects.requireNonNull(cause, "the cause is null");
    }

    @Override
    public final <T> Context withValue(Key<T> key, T value) {
        Objects.requireNonNull(key, "nil key");
        return new ContextNode(
                new Binding<>(key, Objects.requireNonNull(value, "the value is null"), values), scope, owner());
    }

    /** Returns this context in a form that cannot be cast to a {@link Cancellable}. */
    final Context view() {
        return new ContextNode(values, scope, owner());
    }

    @Override
    public final Context withoutCancel() {
        return new ContextNode(values, null, null);
    }

    @Override
    @SuppressWarnings("unchecked") // A key is bound only to its own type.
    public final <T> Optional<T> value(Key<T> key) {
        Objects.requireNonNull(key, "nil key");
        for (Binding<?> binding = values; binding != null; binding = binding.outer()) {
            if (binding.key().equals(key)) return Optional.of((T) binding.value());
        }
        return Optional.empty();
    }

    @Override
    public final Optional<Instant> deadline() {
        return Optional.ofNullable(scope == null ? null : scope.deadline());
    }

    private Scope.@Nullable Outcome outcome() {
        try {
            return scope == null ? null : scope.settledOutcome();
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public final boolean isCancelled() {
        return outcome() != null;
    }

    @Override
    public final Optional<CancelledException> error() {
        Scope.Outcome outcome = outcome();
        if (outcome == null) return Optional.empty();
        var error = outcome.expired() ? new DeadlineExceededException() : new CancelledException("context canceled");
        if (outcome.cause() != null) error.initCause(outcome.cause());
        error.origin = origin(0);
        return Optional.of(error);
    }

    /** For an exception that stands for this context's cancellation, as do so many that are suppressed in it. */
    final CancellationRule.Origin origin(int consequences) {
        if (!QuietEnds.areDefined()) QuietEnds.define(new CancellationRule());
        return new CancellationRule.Origin(Objects.requireNonNull(outcome()), consequences);
    }

    @Override
    public final Optional<Throwable> cause() {
        return error().map(error -> Objects.requireNonNullElse(error.getCause(), error));
    }

    @Override
    public final void throwIfCancelled() {
        if (isCancelled()) throw error().orElseThrow();
    }

    /** A context that cannot be cancelled returns a new channel each time, so that unrelated selects share no lock. */
    @Override
    public final Channel<Void> done() {
        try {
            return scope == null ? Channel.unbuffered() : scope.done();
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public final <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onDone(
            Computation<? extends R, X> handler) {
        return done().<R, X>onReceive(_ -> handler.call(), handler);
    }

    @Override
    public final <X extends Exception> Select.Case<@Nullable Void, X> onDoneDo(Task<X> handler) {
        return this.<@Nullable Void, X>onDone(Cases.noResult(handler));
    }

    @Override
    public final Callback afterFunc(Task<?> task) {
        try {
            return ContextCallback.after(scope, GoroutineHandle.of(task).defer(Schedulers.current()));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public final <R extends @Nullable Object, X extends Exception> R run(Computation<R, X> task) throws X {
        return new AwaitedGoroutine<>(task).runUntil(this);
    }

    @Override
    public final <X extends Exception> void run(Task<X> task) throws X {
        var _ = run(Go.withoutResult(task));
    }

    /** Leaves the values out, which may be secrets. */
    @Override
    public final String toString() {
        return "Context[" + error().map(Throwable::getMessage).orElse("active")
                + deadline().map(time -> ", deadline " + time).orElse("") + "]";
    }
}
