package dev.treadle.cli.trace;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A G, as far as the recording has shown it. */
final class Goroutine {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    final long id;
    final Scheduler scheduler;
    String name = "";
    String task = "";

    /** The scheduling group that it is in now, or empty. */
    String schedulingGroup = "";

    long creator;
    State state = State.UNKNOWN;
    long since;

    /** When it came to its queue. */
    long queuedSince;

    /**
     * Whether an event gave the state, and not a snapshot, which is read while the program runs and may be out of date.
     */
    boolean certain;

    /** Who woke it before it had left its M, or 0. */
    long earlyWaker;

    /** Its place in a page's table, once it has one. */
    int row = -1;

    /** Its place in the order of its queue, in which a lower one comes first. */
    long rank;

    /** The time of its states so far, without the present one's. */
    @Nullable
    Times times;

    /** Its present wait, or else its last one. */
    Waits.@Nullable Wait wait;

    @Nullable
    Queue queue;

    @Nullable
    Actor machine;

    Goroutine(long id, Scheduler scheduler) {
        this.id = id;
        this.scheduler = scheduler;
    }

    /** Tells whether it is runnable and yet has an M. */
    boolean isSuspended() {
        return scheduler.suspended.equals(queue);
    }

    boolean isMounted() {
        return state.hasMachine() || isSuspended();
    }

    /** Threads that differ only in their numbers form a group, and unnamed ones that run the same task do. */
    String group() {
        if (!name.isEmpty()) return NUMBER.matcher(name).replaceAll("*");
        return task.isEmpty() ? "(started before the recording)" : task;
    }

    String label() {
        return (this + " " + (name.isEmpty() ? task : name)).strip();
    }

    @Override
    public String toString() {
        return "G" + id;
    }
}
