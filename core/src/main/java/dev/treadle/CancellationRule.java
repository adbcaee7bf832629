package dev.treadle;

import dev.treadle.internal.context.Scope;
import java.net.SocketException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether an exception says no more than that the calling goroutine's context was cancelled. Whoever made that
 * context knows already, so the goroutine's end is no crash. In doubt the answer is no, which only prints too much.
 */
final class CancellationRule implements Predicate<Throwable> {
    /** Exceptions can suppress each other in a cycle. */
    private static final int MOST_DEPTH = 8;

    /**
     * What an exception knows of the cancellation that it stands for.
     *
     * @param consequences how many of its first suppressed exceptions that cancellation may have caused too
     */
    record Origin(Scope.Outcome outcome, int consequences) {}

    @Override
    public boolean test(Throwable thrown) {
        return isCancellation(thrown, MOST_DEPTH);
    }

    private static boolean isCancellation(Throwable thrown, int depth) {
        if (depth == 0) return false;
        Origin origin = null;
        if (thrown instanceof CancelledException cancelled) origin = cancelled.origin;
        if (thrown instanceof GoroutineFailedException failed) origin = failed.origin;
        if (origin != null ? isOwn(origin.outcome()) : !passesOnCancellation(thrown, depth)) return false;
        if (origin != null && thrown instanceof GoroutineFailedException && !isConsequence(thrown.getCause(), depth)) {
            return false;
        }
        Throwable[] suppressed = thrown.getSuppressed();
        int consequences = origin == null ? 0 : origin.consequences();
        for (int i = 0; i < suppressed.length; i++) {
            Throwable other = suppressed[i];
            boolean quiet = i < consequences ? isConsequence(other, depth - 1) : isCancellation(other, depth - 1);
            if (!quiet && !leftGroup(other)) return false;
        }
        return true;
    }

    /** Tells whether what a cancelled task threw is only its interrupt. The task may have failed by itself as well. */
    private static boolean isConsequence(@Nullable Throwable thrown, int depth) {
        if (thrown == null || depth == 0 || thrown instanceof Error) return false;
        for (Throwable other : thrown.getSuppressed()) {
            if (!leftGroup(other) && !isConsequence(other, depth - 1)) return false;
        }
        return GroupFailures.isInterruption(thrown)
                || thrown instanceof SocketException // How a socket reports an interrupt.
                || isConsequence(thrown.getCause(), depth - 1);
    }

    /** The cancellation is why a group was left early. Any other resource that failed to close is news. */
    private static boolean leftGroup(Throwable suppressed) {
        return ErrGroup.CLOSED_EARLY.equals(suppressed.getMessage());
    }

    private static boolean passesOnCancellation(Throwable thrown, int depth) {
        boolean wraps = thrown instanceof GoroutineFailedException || thrown instanceof ChannelFailedException;
        Throwable cause = thrown.getCause();
        return wraps && cause != null && isCancellation(cause, depth - 1);
    }

    /**
     * Nobody else knows of a deadline or a failed group that belongs to this goroutine, or to a task that it ran. Later threads
     * have higher ids.
     */
    private static boolean isOwn(Scope.Outcome outcome) {
        return outcome.ownerId() >= Thread.currentThread().threadId();
    }
}
