package dev.treadle.junit;

import org.jspecify.annotations.Nullable;

/**
 * Runs the parts of one test, such as its set-up, its body and its tear-down, one after another in one goroutine of a
 * scheduler of their own. What the kit finds is thrown as a {@link ScheduleFailure}.
 */
interface Stage {
    /** A part of a test. */
    interface Part {
        void run() throws Throwable;
    }

    /** Runs a part, and returns what it threw. The stage can go on afterwards, unless this call itself throws. */
    @Nullable
    Throwable play(Part part);

    /** Tells whether it can play no more. */
    boolean isOver();

    /** Ends the stage, and looks for leaks unless a part has failed. */
    void finish();

    static @Nullable Throwable attempt(Part part) {
        try {
            part.run();
            return null;
        } catch (Throwable e) {
            return e;
        }
    }
}
