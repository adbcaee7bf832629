package dev.treadle;

import dev.treadle.internal.api.WaitErrors;
import dev.treadle.internal.chan.Clause;
import dev.treadle.internal.chan.Selector;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Go's {@code select}: waits until one of several channel operations can go through, and carries out that one alone.
 *
 * {@snippet :
 * String outcome = Select.select(
 *         replies.onReceive(Reply::text),
 *         jobs.onSend(job, () -> "sent"),
 *         Select.onTimeout(Duration.ofSeconds(1), () -> "late"));
 * }
 *
 * <p>A loop that selects over the same channels again and again allocates less with a {@link SelectSet}.
 */
public final class Select {
    private Select() {}

    /**
     * One branch of a select, made by a channel or by this class. It can be used again, from any thread.
     *
     * @param <R> its handler's result
     * @param <X> what its handler throws
     */
    @SuppressWarnings("UnusedTypeParameter")
    public abstract static sealed class Case<R extends @Nullable Object, X extends Exception>
            permits Cases.OnChannel, Cases.Otherwise {
        Case() {}
    }

    /**
     * Turns a received value into a select's result.
     *
     * @param <T> the value
     * @param <R> the result
     * @param <X> what it throws
     */
    @FunctionalInterface
    public interface Handler<T, R extends @Nullable Object, X extends Exception> {
        /** Returns the result for a value. */
        R apply(T value) throws X;
    }

    /**
     * Handles a received value, with no result.
     *
     * @param <T> the value
     * @param <X> what it throws
     */
    @FunctionalInterface
    public interface Action<T, X extends Exception> {
        /** Handles a value. */
        void accept(T value) throws X;
    }

    /**
     * Picks evenly among the cases that are ready, or waits for one, and returns what its handler returns. A ready channel
     * goes before a timeout or the default. With no cases it waits forever.
     *
     * @throws CancelledException if the caller is interrupted first
     * @throws IllegalArgumentException if there are two defaults
     */
    @SafeVarargs
    @SuppressWarnings("varargs")
    public static <R extends @Nullable Object, X extends Exception> R select(Case<? extends R, ? extends X>... cases)
            throws X {
        JavaBase.open();
        Preemption.checkpoint();
        Cases.OnChannel<? extends R, ? extends X> guess = null;
        int ready = 0;
        Cases.Otherwise<? extends R, ? extends X> first = null;
        long nanos = Clock.NEVER;
        for (Case<? extends R, ? extends X> next : cases) {
            switch (Objects.requireNonNull(next, "a case is null")) {
                case Cases.OnChannel<? extends R, ? extends X> operation -> {
                    if (operation.seemsReady() && Selector.replacesChoice(++ready)) guess = operation;
                }
                case Cases.Otherwise<? extends R, ? extends X> otherwise -> {
                    long after = otherwise.nanos();
                    if (after < 0 && nanos < 0) throw new IllegalArgumentException("multiple defaults in select");
                    if (first == null || after < nanos) first = otherwise;
                    nanos = Math.min(nanos, after);
                }
            }
        }
        if (guess != null) { // A case that goes through at once needs no selector.
            Clause<?> done = guess.attemptAlone();
            if (done != null) return guess.handle(done);
        }
        return Select.<R, X>await(cases, first, Math.max(nanos, 0));
    }

    private static <R extends @Nullable Object, X extends Exception> R await(
            Case<? extends R, ? extends X>[] cases,
            Cases.@Nullable Otherwise<? extends R, ? extends X> first,
            long nanos)
            throws X {
        var selector = new Selector(cases.length);
        for (int i = 0; i < cases.length; i++) {
            if (cases[i] instanceof Cases.OnChannel<?, ?> operation) operation.addTo(selector, i);
        }
        Clause<?> won = selector.select(nanos);
        if (won != null) return ((Cases.OnChannel<? extends R, ? extends X>) cases[won.tag()]).handle(won);
        if (first == null || nanos == Clock.NEVER) throw WaitErrors.interrupted("select");
        WaitErrors.throwIfInterrupted("select", nanos);
        return first.handler.call();
    }

    /** Selects among a list of cases, as {@link #select(Case...)} does. */
    @SuppressWarnings("unchecked")
    public static <R extends @Nullable Object, X extends Exception> R select(
            List<? extends Case<? extends R, ? extends X>> cases) throws X {
        return Select.<R, X>select((Case<? extends R, ? extends X>[]) cases.toArray(new Case<?, ?>[0]));
    }

    /** Returns a case that runs if no channel is ready within {@code timeout} of the select's start. */
    public static <R extends @Nullable Object, X extends Exception> Case<R, X> onTimeout(
            Duration timeout, Computation<? extends R, X> handler) {
        return new Cases.Otherwise<>(Clock.nanos(timeout), null, handler);
    }

    /** Returns a case like {@link #onTimeout}'s, with no result. */
    public static <X extends Exception> Case<@Nullable Void, X> onTimeoutDo(Duration timeout, Task<X> handler) {
        return Select.<@Nullable Void, X>onTimeout(timeout, Cases.noResult(handler));
    }

    /** Returns a case that runs if no channel is ready by {@code deadline}. The system's clock is read once. */
    public static <R extends @Nullable Object, X extends Exception> Case<R, X> onDeadline(
            Instant deadline, Computation<? extends R, X> handler) {
        return new Cases.Otherwise<>(0, Objects.requireNonNull(deadline, "the deadline is null"), handler);
    }

    /** Returns a case like {@link #onDeadline}'s, with no result. */
    public static <X extends Exception> Case<@Nullable Void, X> onDeadlineDo(Instant deadline, Task<X> handler) {
        return Select.<@Nullable Void, X>onDeadline(deadline, Cases.noResult(handler));
    }

    /** Returns a case that runs at once if no channel is ready. */
    public static <R extends @Nullable Object, X extends Exception> Case<R, X> onDefault(
            Computation<? extends R, X> handler) {
        return new Cases.Otherwise<>(Cases.Otherwise.DEFAULT, null, handler);
    }

    /** Returns a case like {@link #onDefault}'s, with no result. */
    public static <X extends Exception> Case<@Nullable Void, X> onDefaultDo(Task<X> handler) {
        return Select.<@Nullable Void, X>onDefault(Cases.noResult(handler));
    }
}
