package dev.treadle.cli.trace;

import org.jspecify.annotations.Nullable;

/**
 * An event, with what the replay knew at the time.
 *
 * @param thread the one that acts; for a goroutine on an M, that M
 * @param processor the one that the action is about, or else the one that the thread holds
 * @param change what became of a goroutine, if anything did
 * @param other the id of a waker, a creator or a region's owner, the index of a theft's victim or of an M's scheduler,
 *     or a scheduler's number of Ps
 * @param text a region's name, or else the action's cause, if that is known
 */
record Step(
        long time,
        Action action,
        Actor thread,
        @Nullable Processor processor,
        @Nullable Change change,
        long other,
        String text) {

    /** A goroutine's stay in a scheduling group is a region, whose name is this and the group's. */
    static final String GROUP_REGION = "scheduling group ";

    /** The cause of a step that only tells what was so before the recording or the window began. */
    static final String ALREADY = "already";

    Step with(long otherTime, @Nullable Change otherChange) {
        return new Step(otherTime, action, thread, processor, otherChange, other, text);
    }

    enum Action {
        /** A state that began before the recording or the window. */
        FOUND,
        /** The recording or the window ends, or events are lost. */
        FORGET,
        CREATE,
        WAKE,
        QUEUE,
        QUEUE_FIRST,
        STEAL,
        RUN,
        BLOCK,
        YIELD,
        PREEMPT,
        END,
        HAND_OFF,
        DETACH,
        SUSPEND,
        /** A suspended or detached goroutine gets a P. */
        GRANT,
        /** A goroutine without a P has changed between waiting in a call, computing and being suspended. */
        ABSENCE,
        PROCESSOR_START,
        PROCESSOR_IDLE,
        PROCESSOR_PASS,
        /** The step's P is the scheduler's first. */
        RESIZE,
        MACHINE_START,
        MACHINE_END,
        REGION_BEGIN,
        REGION_END
    }

    /**
     * The goroutine has been in one state from {@code since}, and is now in another, or in another queue.
     *
     * @param left the queue that it has been in from {@code queuedSince}
     */
    record Change(
            Goroutine goroutine,
            State before,
            long since,
            @Nullable Queue left,
            long queuedSince,
            State after,
            @Nullable Queue queue) {

        /** It is found as it is now, and nothing is known of the time before. */
        static Change found(Goroutine goroutine, long time) {
            return new Change(goroutine, State.UNKNOWN, time, null, time, goroutine.state, goroutine.queue);
        }

        /** It goes from where it is now to the other state and queue. */
        static Change of(Goroutine goroutine, State state, @Nullable Queue queue) {
            return new Change(
                    goroutine, goroutine.state, goroutine.since, goroutine.queue, goroutine.queuedSince, state, queue);
        }

        /** Leaves out the time before {@code start}. */
        Change from(long start) {
            return new Change(
                    goroutine, before, Math.max(since, start), left, Math.max(queuedSince, start), after, queue);
        }
    }

    /** Follows a replay. */
    interface Listener {
        void step(Step step);

        /** A collector's pause, a stall of the process, or a stretch in which short work was stopped or events were lost. */
        default void gap(long start, long end, String cause) {}

        /** Comes once the region is over, which may be after the window. */
        default void region(Region region) {}
    }
}
