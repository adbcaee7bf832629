package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.cli.trace.Step.Change;
import java.util.HashMap;
import java.util.Map;

/**
 * Finds the steps that are one move of the scheduler's: a theft, a ring's overflow, a share of the global queue. Each
 * goroutine has an event of its own, and those of other threads may come in between.
 */
final class Moves {
    private final Map<Actor, Move> latest = new HashMap<>();
    private long count;

    /** A move up to one of its steps, which is that many after its first. Moves are numbered as they begin. */
    record Move(long number, long time, int index, Step step) {
        /** No move has this many steps to the front of the global queue. */
        private static final int MOST_IN_FRONT = 1 << 10;

        /** Returns the goroutine's place in its new queue. */
        long rank() {
            return (step.action() == Action.QUEUE_FIRST ? -number : number) * MOST_IN_FRONT + index;
        }
    }

    Move add(Step step) {
        Move last = latest.get(step.thread());
        Move move = last != null && continues(last, step)
                ? new Move(last.number(), last.time(), last.index() + 1, step)
                : new Move(++count, step.time(), 0, step);
        latest.put(step.thread(), move);
        return move;
    }

    private static boolean continues(Move move, Step step) {
        Change earlier = move.step().change();
        Change change = step.change();
        if (earlier == null || change == null || step.action() != move.step().action()) return false;
        Queue from = change.left();
        Queue to = earlier.queue();
        Queue lastFrom = earlier.left();
        if (step.action() == Action.STEAL) return to != null; // The last of a theft goes to no queue.
        // Any other move takes only what was there as it began.
        if (from == null || lastFrom == null || to == null || change.queuedSince() > move.time()) return false;
        if (!step.text().equals(move.step().text())) return false;
        return switch (step.action()) {
            case QUEUE_FIRST -> from.processor != null && from.processor.equals(lastFrom.processor);
            case QUEUE -> from.equals(lastFrom) && to.equals(change.queue()) && to.delay == null;
            default -> false;
        };
    }
}
