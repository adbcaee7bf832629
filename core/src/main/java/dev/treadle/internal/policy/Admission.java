package dev.treadle.internal.policy;

/**
 * Keeps goroutines from starting when they could not run. While the last few new ones have all turned out long, the next
 * are <i>held</i>, in order, and cost neither a thread nor their memory.
 *
 * <p>The jobs in progress may never end, and a held goroutine may be short. So while nothing finishes it lets one start,
 * then two, then four and eight, and then four times as many each time. Short work may also have come behind a burst of long work, so now and
 * then the newest is tried out of turn. If that is short, the one before it is tried at once.
 */
final class Admission {
    private static final int LONG_STARTS_TO_CLOSE = 3;
    /** With fewer in line, a newcomer is tried at once, since it may be short. */
    private static final int JOBS_PER_PROCESSOR = 3;

    /** With this many in line while they do finish, or this many to walk past, the newest is not tried. */
    private static final int MOST_JOBS_PER_PROCESSOR = 4;

    private static final int MOST_PASSED = 1 << 12;
    private static final long FIRST_TRIAL_NANOS = 20_000_000;
    private static final long TRIAL_NANOS = 100_000_000;

    private static final int LARGEST_BATCH = 1 << 10;

    int held;

    /** Whether a newcomer that turns out long could not be stopped, and would go on to take its memory. Then one is tried. */
    boolean cautious;

    private int longStarts;
    private long stalledNanos;
    private int batch = 1;
    private int permits;
    private boolean triedOne;
    private boolean newestIsUntried;
    private long untilTrial;
    private boolean trialIsOpen;
    private boolean trialWasShort;

    boolean watchesStarts() {
        return longStarts > 0;
    }

    void noteLongStart() {
        longStarts = Math.min(longStarts + 1, LONG_STARTS_TO_CLOSE);
        if (held == 0) stalledNanos = 0;
    }

    void noteShortStart() {
        triedOne = false;
        longStarts = 0;
        trialWasShort |= trialIsOpen;
        trialIsOpen = false;
    }

    void noteProgress() {
        permits = 0;
        if (held > 0) reset();
    }

    private void reset() {
        stalledNanos = 0;
        batch = 1;
        permits = 0;
    }

    void pass(long nanos, long patienceNanos, boolean doubles) {
        untilTrial -= nanos;
        stalledNanos += cautious ? nanos / 2 : nanos; // The set-up and the detached take about half of the CPU.
        if (held == 0) {
            // Goroutines that started long ago say little about the next.
            if (stalledNanos >= patienceNanos) {
                permits = 0;
                if (isClosed()) longStarts--;
            }
            return;
        }
        if (!doubles) {
            batch = 1;
            permits = Math.min(permits, 1);
        }
        if (stalledNanos < patienceNanos) return;
        stalledNanos = 0;
        permits = batch;
        batch = Math.min(batch * (batch < 8 ? 2 : 4), LARGEST_BATCH);
    }

    boolean hold(int jobsInLine, int processors) {
        boolean full = jobsInLine >= (cautious ? processors : JOBS_PER_PROCESSOR * processors);
        boolean holds = isClosed() && (held > 0 || (full && (triedOne || !cautious || jobsInLine > processors)));
        triedOne = full && isClosed(); // It is not in line until it has turned out long.
        if (!holds) return false;
        if (held == 0 && permits > 0) {
            permits--;
            return false;
        }
        newestIsUntried = true;
        if (held++ == 0) {
            trialIsOpen = false;
            trialWasShort = false;
            reset();
            untilTrial = FIRST_TRIAL_NANOS;
        }
        return true;
    }

    boolean triesNewest(int jobsInLine, int processors) {
        if (trialWasShort && held > 1 && held <= MOST_PASSED) return true;
        boolean due = newestIsUntried && untilTrial <= 0 && held > 1 && held <= MOST_PASSED;
        return due && isClosed() && !cautious && (batch > 1 || jobsInLine <= MOST_JOBS_PER_PROCESSOR * processors);
    }

    void startNewest() {
        newestIsUntried = false;
        trialIsOpen = true;
        trialWasShort = false;
        untilTrial = permits > 0 ? 0 : TRIAL_NANOS;
        held--;
    }

    boolean releases() {
        return held > 0 && ((permits > 0 && !cautious) || !isClosed());
    }

    void start() {
        if (permits > 0) permits--;
        if (--held == 0) stalledNanos = 0;
    }

    private boolean isClosed() {
        return longStarts >= (cautious ? LONG_STARTS_TO_CLOSE - 1 : LONG_STARTS_TO_CLOSE);
    }
}
