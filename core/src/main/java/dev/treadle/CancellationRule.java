package dev.treadle;

import dev.treadle.internal.context.Scope;
import java.util.function.Predicate;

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
     * @param consequences how many of its first suppressed exceptions that cancellation caused too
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
        if (origin != null ? isOwnDeadline(origin.outcome()) : !passesOnCancellation(thrown, depth)) return false;
        Throwable[] suppressed = thrown.getSuppressed();
        for (int i = origin == null ? 0 : origin.consequences(); i < suppressed.length; i++) {
            // The cancellation is why a group was left early. Any other resource that failed to close is news.
            boolean leftGroup = ErrGroup.CLOSED_EARLY.equals(suppressed[i].getMessage());
            if (!leftGroup && !isCancellation(suppressed[i], depth - 1)) return false;
        }
        return true;
    }

    private static boolean passesOnCancellation(Throwable thrown, int depth) {
        boolean wraps = thrown instanceof GoroutineFailedException || thrown instanceof ChannelFailedException;
        Throwable cause = thrown.getCause();
        return wraps && cause != null && isCancellation(cause, depth - 1);
    }

    /** Nobody else knows of a deadline that this goroutine set, or a task that it ran. Later threads have higher ids. */
    private static boolean isOwnDeadline(Scope.Outcome outcome) {
        return outcome.expired() && outcome.setterId() >= Thread.currentThread().threadId();
    }
}
