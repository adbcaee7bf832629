package dev.treadle;

import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Go's {@code context.Context}: carries a cancellation, a deadline and values down a tree of calls and goroutines.
 *
 * {@snippet :
 * try (var context = Context.background().withTimeout(Duration.ofSeconds(1))) {
 *     return replies.receive(context);
 * }
 * }
 *
 * <p>A call that takes a context succeeds if it is ready. If it must wait, it ends with the context's {@link #error()}.
 * {@link #run} does the same for any other blocking call. A context never sets its caller's interrupt flag.
 */
public sealed interface Context permits Context.Cancellable, ContextNode {
    /**
     * A context that its maker can cancel, and must close. Hand it on as a plain {@link Context}, which cannot be closed. So
     * add values first, or give this one a variable of its own.
     */
    sealed interface Cancellable extends Context, AutoCloseable permits CancellableContext {
        /** Cancels it and all that derive from it, before it returns. Only the first cancellation counts. */
        void cancel();

        /** Cancels it, and says why. */
        void cancel(Throwable cause);

        /** Cancels it. */
        @Override
        void close();
    }

    /**
     * Names one value. Each key differs from all others, so a private one keeps its value private.
     *
     * @param <T> the value
     */
    @SuppressWarnings("UnusedTypeParameter")
    final class Key<T> {
        private final String name;

        /** Creates a key, whose name serves only {@link #toString}. */
        public Key(String name) {
            this.name = Objects.requireNonNull(name, "the name is null");
        }

        @Override
        public String toString() {
            return name;
        }
    }

    /** A task that waits for a cancellation. */
    sealed interface Callback permits ContextCallback {
        /** Tells whether this call kept the task from starting. It does not wait for one that has. */
        boolean stop();
    }

    /** Returns the root, which is never cancelled and has no deadline and no values. */
    static Context background() {
        return ContextNode.BACKGROUND;
    }

    /** Returns a child that can be cancelled by itself. Close it, or this context keeps it until its own end. */
    Cancellable withCancel();

    /** Returns a child that is cancelled after {@code timeout} at the latest, or when the caller's scheduler ends. */
    Cancellable withTimeout(Duration timeout);

    /** Returns a child like {@link #withTimeout(Duration)}'s, with a cause that applies only if it expires. */
    Cancellable withTimeout(Duration timeout, Throwable cause);

    /** Returns a child like {@link #withTimeout(Duration)}'s. The system's clock is read once. */
    Cancellable withDeadline(Instant deadline);

    /** Returns a child like {@link #withDeadline(Instant)}'s, with a cause that applies only if it expires. */
    Cancellable withDeadline(Instant deadline, Throwable cause);

    /**
     * Returns a child that SIGINT or SIGTERM cancels, as Go's {@code signal.NotifyContext} does. Its {@link #cause} then names
     * the signal. That signal does not end the JVM, but once no such context is left to cancel, the next one does. A
     * signal that the process was started to ignore stays ignored.
     *
     * @throws IllegalStateException if the JVM was started with {@code -Xrs}
     */
    Cancellable withShutdownSignals();

    /** Returns this context with one more value. */
    <T> Context withValue(Key<T> key, T value);

    /** Returns a context with this one's values, and neither its cancellation nor its deadline. */
    Context withoutCancel();

    /** Returns the key's nearest value. */
    <T> Optional<T> value(Key<T> key);

    /** Returns the earliest of its own and its ancestors' deadlines. */
    Optional<Instant> deadline();

    /** Tells whether it has been cancelled, or has expired. */
    boolean isCancelled();

    /**
     * Returns a new exception once it is cancelled, which is a {@link DeadlineExceededException} if it expired. A cause that
     * was given is that exception's cause.
     */
    Optional<CancelledException> error();

    /** Returns the cause that was given for its cancellation, or else its {@link #error()}. */
    Optional<Throwable> cause();

    /** Throws its {@link #error()}, if it has one. */
    void throwIfCancelled();

    /** Returns a channel that carries nothing, and is closed on cancellation. For {@link Select}, use {@link #onDone}. */
    ReceiveChannel<Void> done();

    /** Returns a case for {@link Select} that is ready once this context is cancelled. */
    <R extends @Nullable Object, X extends Exception> Select.Case<R, X> onDone(Computation<? extends R, X> handler);

    /** Returns a case like {@link #onDone}'s, with no result. */
    <X extends Exception> Select.Case<@Nullable Void, X> onDoneDo(Task<X> handler);

    /** Starts a goroutine once this context is cancelled, on the caller's scheduler, unless that has ended by then. */
    Callback afterFunc(Task<?> task);

    /**
     * Runs a task as {@link Go#run(Computation)} does, and interrupts it on cancellation. That ends the JDK's blocking calls
     * too, and closes a socket that it waits for. A task that returns all the same gives its result.
     *
     * @throws CancelledException if the task failed after that interrupt; the failure is suppressed in it
     */
    <R extends @Nullable Object, X extends Exception> R run(Computation<R, X> task) throws X;

    /** Runs a task with no result, as {@link #run(Computation)} does. */
    <X extends Exception> void run(Task<X> task) throws X;

    /** Is {@link #run(Task)} for Kotlin. */
    default void run(AnyTask task) throws Exception {
        run(Go.typed(task));
    }

    /** Is {@link #run(Computation)} for Kotlin. */
    default <R extends @Nullable Object> R call(Computation<R, ?> task) throws Exception {
        return run(task);
    }
}
