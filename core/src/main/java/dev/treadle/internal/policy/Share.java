package dev.treadle.internal.policy;

/**
 * Tracks the time on Ps that one kind of work has had, against a target fraction. It answers in whole Ps, so that nothing
 * switches while the split is right: one more when the work is behind, and one fewer when it is ahead.
 */
final class Share {
    private final int divisor;
    private final long band;
    private final long limit;

    /** What it is owed, in nanoseconds of one P. */
    private long balance;

    private boolean behind;
    private boolean ahead;

    /**
     * @param divisor 2 for a half
     * @param band the balance that is worth a switch
     * @param limit the most that is remembered, either way, for each P
     */
    Share(int divisor, long band, long limit) {
        this.divisor = divisor;
        this.band = band;
        this.limit = limit;
    }

    /** Records a time in which it had {@code held} of {@code total} Ps. It earns nothing unless it wanted more. */
    void pass(long nanos, int held, int total, boolean wanted) {
        long bounded = Math.min(nanos, divisor * limit);
        long earned = bounded * total / divisor - bounded * held;
        balance = Math.clamp(balance + (wanted ? earned : Math.min(earned, 0)), -limit * total, limit * total);
        behind = balance >= band || (behind && balance > 0);
        ahead = balance <= -band || (ahead && balance < 0);
    }

    int due(int total) {
        if (behind) return total / divisor + 1;
        return ahead ? Math.ceilDiv(total, divisor) - 1 : total / divisor;
    }

    /** Starts afresh, as if it had just had its fill. */
    void settle() {
        balance = -limit;
        behind = false;
        ahead = true;
    }
}
